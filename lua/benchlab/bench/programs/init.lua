-- Compares two builds of a benchmark program, by the figures of its own harness.

local cases = require "benchlab.bench.compare.cases"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local open_program = require "benchlab.bench.programs.program"
local profiles = require "benchlab.bench.programs.profiles"
local program_case = require "benchlab.bench.programs.case"
local shared_files = require "benchlab.bench.compare.shared_files"
local temporary = require "benchlab.system.temporary"
local terminal = require "benchlab.system.terminal"
local why = require "benchlab.bench.why"

local programs = {}

---@param old string
---@param new string
---@return boolean
local function are_identical(old, new)
  return lfs.attributes(old, "size") == lfs.attributes(new, "size")
    and (files.read(old) or false) == files.read(new)
end

---@param old ProgramOrigin
---@param new ProgramOrigin
---@param rules AbRules
---@return BenchComparison
function programs.compare(old, new, rules)
  local scratch <close> = temporary.folder()
  local both, listed, outlines = {}, {}, { {}, {} }
  for side, origin in ipairs { old, new } do
    both[side] = open_program(origin, rules.labels[side], scratch.path .. "/" .. side, rules)
  end
  for side, program in ipairs(both) do
    terminal.progress("listing the cases of " .. program.label)
    listed[side] = program:list()
    for i, name in ipairs(listed[side]) do
      outlines[side][i] = { name = name, kind = "command", settings = {} }
    end
  end
  local comparison, shared = cases.match(outlines, rules)
  -- A benchmark that fails before it has declared its parts is on one side only, and is never run.
  for _, name in ipairs(comparison.only_new) do
    if (listed[2].failed or {})[name] then
      table.insert(comparison.failures, { name = name, error = both[2].label .. ": it fails" })
    end
  end
  if are_identical(both[1].path, both[2].path) then
    table.insert(
      comparison.warnings,
      "the two programs are identical; only what they load can differ"
    )
  end
  return cases.measure_each(comparison, shared, rules, function(given)
    local result, plan = program_case.measure(both, given, rules.seed)
    shared_files.check(result, { both[1]:code_files(), both[2]:code_files() }, { old, new })
    why.explain(result, given, profiles.round, { programs = both, plan = plan })
    return result
  end)
end

return programs
