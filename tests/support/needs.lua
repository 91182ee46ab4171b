-- Tests that need a program from a large package. They are tagged "extra": `make test` leaves them
-- out, and `make test-all` installs their packages and runs them.

local platform = require "tests.support.platform"
local process = require "benchlab.system.process"

local needs = {}

-- Whether a program is in PATH, or an absolute path exists, on the machine that runs `make`.
local function is_installed(name)
  local test = name:find "^/" and 'test -e "$0"' or 'command -v "$0"'
  return process.output(platform.on_host { "sh", "-c", test, name }) ~= nil
end

-- Under `make test-all` a missing program is a failure, unless its WITHOUT names the program.
local function may_lack(name)
  local without = (" %s "):format(os.getenv "BENCHLAB_TEST_WITHOUT" or "")
  return not os.getenv "BENCHLAB_TEST_STRICT" or without:find(" " .. name .. " ", 1, true)
end

-- Declares a test that needs some programs, whose names are separated by spaces. With a reason in
-- `obstacle` it is skipped even where they are installed.
function needs.it(programs, name, test, obstacle)
  local busted = require "busted"
  name = name .. " #extra"
  for program in programs:gmatch "%S+" do
    if not is_installed(program) then
      local lack = program .. " is not installed"
      if may_lack(program) then return busted.pending(("%s (%s)"):format(name, lack)) end
      return busted.it(name, function()
        error(lack, 0)
      end)
    end
  end
  if obstacle then return busted.pending(("%s (%s)"):format(name, obstacle)) end
  busted.it(name, test)
end

-- Likewise, for a test that the Windows build skips.
function needs.linux_it(programs, name, test, obstacle)
  if platform.WINDOWS then return platform.linux_it("it needs " .. programs, name, test) end
  needs.it(programs, name, test, obstacle)
end

return needs
