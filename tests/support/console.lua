-- Runs the executable under test at a real terminal: script(1)'s on Linux, a console on Windows.

local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"

local console = {}

-- Each of these returns the keyboard, and a function that waits for the exit status.
local function on_linux(arguments, screen)
  local line = "SHELL=/bin/sh timeout 120 script -qfec %s /dev/null >%s"
  local keyboard = assert(io.popen(line:format(cli.quote(cli.command(arguments)), screen), "w"))
  return keyboard, function()
    return select(3, keyboard:close())
  end
end

local function on_windows(arguments, screen)
  local program, keys = cli.program(arguments), scratch.file "keys"
  local keyboard = assert(io.open(keys, "wb"))
  table.insert(program, 1, "console")
  program.env.CONSOLE_KEYS, program.env.CONSOLE_SCREEN = keys, screen
  program.own_group = true
  local child = assert(process.start(program))
  return keyboard,
    function()
      local _closing <close> = child
      keyboard:close()
      return assert(child:wait(120e9), "the program did not end").status
    end
end

-- Calls `talk(type_in, expect)`, and returns the exit status. `expect` waits for a pattern after
-- what it last found, and returns all that has been shown.
function console.converse(arguments, talk)
  local log, seen = scratch.file("screen", ""), 0
  arguments.env = arguments.env or {}
  arguments.env.TERM = "xterm"
  local keyboard, finish = (platform.WINDOWS and on_windows or on_linux)(arguments, log)
  local function expect(pattern)
    local screen = ""
    local stop = platform.await(function()
      screen = files.read(log) or screen
      return select(2, screen:find(pattern, seen + 1))
    end)
    seen = stop or error(("never saw %q after %q"):format(pattern, screen:sub(seen + 1)))
    return screen
  end
  talk(function(keys)
    keyboard:write(keys):flush()
  end, expect)
  return finish()
end

return console
