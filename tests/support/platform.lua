-- The specs run in the Linux build and, under Wine, in the Windows one. This is what differs.
-- Under Wine, PATH has the programs of tests/windows, and the host's git and cross compiler.

local files = require "benchlab.system.files"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local system = require "benchlab.core.os"

local platform = {}

platform.WINDOWS = system.platform == "windows"
platform.EXE = platform.WINDOWS and ".exe" or ""

-- Declares a test that the Windows build skips, for a reason such as "it needs LD_PRELOAD".
function platform.linux_it(reason, name, test)
  local busted = require "busted"
  if not platform.WINDOWS then return busted.it(name, test) end
  busted.pending(("%s (on Windows: %s)"):format(name, reason))
end

-- The program that compiles C for the build under test, as the machine that runs `make` names it.
platform.CC = platform.WINDOWS and os.getenv "CC" or "cc"

-- Changes a program, as `process.run` takes it, so that it is one of the machine that runs `make`.
-- Under Wine it then gets no input and no `env`.
function platform.on_host(program)
  if platform.WINDOWS then table.insert(program, 1, "host") end
  return program
end

-- Asks until the answer is true, and returns the last answer. The limit is only there to end a
-- test that has failed, so it is far longer than a busy machine needs.
function platform.await(ask)
  local deadline, answer = system.now() + 120e9, ask()
  while not answer and system.now() < deadline do
    require("benchlab.core.recorder").pause(10, false)
    answer = ask()
  end
  return answer
end

function platform.is_running(pid)
  if platform.WINDOWS then return process.run({ "running", tostring(pid) }).status == 0 end
  return not (files.read(("/proc/%d/stat"):format(pid)) or ") Z"):find "%) Z"
end

function platform.assert_ends(pid)
  local has_ended = platform.await(function()
    return not platform.is_running(pid)
  end)
  assert(has_ended, ("process %d is still running"):format(pid))
end

local built = {}

-- The path of a program for the build under test, from a C file and more flags. It is built once.
-- With "-shared" it is a library.
function platform.build(source, ...)
  local key = table.concat({ source, ... }, " ")
  if not built[key] then
    local suffix = key:find " %-shared" and require("benchlab.core.native").suffix or platform.EXE
    local path = system.resolve(scratch.folder()) .. "/" .. source:match "([^/\\]*)%.c$" .. suffix
    local command = { platform.CC, "-std=c11", "-Isrc", "-Iinclude", "-o", path, source, ... }
    assert(process.output(platform.on_host(command)))
    built[key] = system.resolve(path)
  end
  return built[key]
end

return platform
