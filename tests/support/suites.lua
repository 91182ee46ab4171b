-- Suites for the specs to run, quickly.

local cli = require "tests.support.cli"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"

local suites = {}

suites.SANITIZED = os.getenv "BENCHLAB_SANITIZED" ~= nil

-- The path of suite.lua in a new folder. Its first line defines `bl`, and `lib` if there is C.
function suites.write(lua, c, others)
  local contents = others or {}
  local lib = c and ' local lib = bl.native "hooks.c" ' or " "
  contents["suite.lua"] = 'local bl = require "benchlab"' .. lib .. lua
  contents["hooks.c"] = c and '#include "benchlab.h"\n' .. c
  return scratch.folder(contents) .. "/suite.lua"
end

-- Runs a suite with --quick. Returns the results by name, the report, and what `cli.run` gives.
function suites.run(path, ...)
  local outcome = cli.run { path, "--quick", "--json", "-", ... }
  local report = assert(json.decode(outcome.out, outcome.err))
  local by_name = {}
  for _, result in ipairs(report.results) do
    by_name[result.name] = result
  end
  return by_name, report, outcome
end

return suites
