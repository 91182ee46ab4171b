-- The suites that ship inside the executable.

local scripts = require "benchlab.script"
local suite = require "benchlab.bench.suite"

local builtin = {}

local NAMES = { "cpu", "mem", "cache" }

---@param seed integer
---@return Case[]
function builtin.cases(seed)
  local all = {}
  for _, name in ipairs(NAMES) do
    local cases = suite.load(assert(scripts.embedded("suite", name)), seed).cases
    table.move(cases, 1, #cases, #all + 1, all)
  end
  return all
end

return builtin
