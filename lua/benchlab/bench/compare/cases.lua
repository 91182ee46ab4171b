-- Finds the cases that two sides share, and has them compared one after another.

local failure = require "benchlab.system.failure"
local machine = require "benchlab.bench.machine"
local selection = require "benchlab.bench.suite.selection"
local significance = require "benchlab.bench.results.significance"
local system = require "benchlab.core.os"
local verdict = require "benchlab.bench.compare.verdict"

local cases = {}

---What a case gets unless the command line or its suite says otherwise. The threshold is in percent.
local STANDARD = { max_time = 20e9, threshold = 1 }

---@class AbRules
---@field labels string[]
---@field filters string[]
---@field only table<string, true>? the names of the cases to compare, among those
---@field metric string
---@field alpha number
---@field settings BenchSettings from the command line
---@field launches integer?
---@field seed integer
---@field timeout_ns number?
---@field harness string? the adapter for programs, if it is not to be recognised
---@field sample_children ChildSampler? given only if regressions are to be explained

---Raises if they share none.
---@param outlines CaseOutline[][] by side
---@param rules AbRules
---@return BenchComparison comparison with the names that are on one side only, and no results yet
---@return CaseOutline[][] shared each by side
function cases.match(outlines, rules)
  local all, named, shared = {}, { {}, {} }, {}
  for side = 1, 2 do
    for _, outline in ipairs(outlines[side]) do
      local is_wanted = not rules.only or rules.only[outline.name]
      local is_new = not (named[1][outline.name] or named[2][outline.name])
      all[#all + 1] = is_wanted and is_new and outline or nil
      named[side][outline.name] = outline
    end
  end
  local threshold = (rules.settings.threshold or STANDARD.threshold) / 100
  local comparison = verdict.comparison(
    "paired",
    rules.labels,
    { metric = rules.metric, threshold = threshold, alpha = rules.alpha }
  )
  comparison.seed = rules.seed
  for _, outline in ipairs(selection.cases(all, rules.filters)) do
    local old, new = named[1][outline.name], named[2][outline.name]
    if old and new then
      shared[#shared + 1] = { old, new }
    else
      table.insert(old and comparison.only_old or comparison.only_new, outline.name)
    end
  end
  if #shared == 0 then
    local which = rules.filters[1] and (" that matches '%s'"):format(rules.filters[1]) or ""
    failure.raise(
      "%s and %s have no benchmark in common%s",
      rules.labels[1],
      rules.labels[2],
      which
    )
  end
  local needed = significance.pairs_needed(rules.alpha / #shared)
  if (rules.launches or needed) < needed then
    table.insert(
      comparison.warnings,
      ("no change can be significant with fewer than %d launches"):format(needed)
    )
  end
  return comparison, shared
end

---Both sides are measured alike. Where their suites differ, the new one decides, but neither side's
---warm-up is cut.
---@param old CaseOutline
---@param new CaseOutline
---@param rules AbRules
---@return CaseRules|table
local function rules_for(old, new, rules)
  local chosen = require("benchlab.bench.suite.settings").given(
    rules.settings,
    new.settings,
    old.settings,
    STANDARD
  )
  local problem = chosen.pin and machine.cpu_problem(chosen.pin)
  if problem then failure.raise("%s: %s", new.name, problem) end
  local warmups = { tonumber(old.settings.warmup) or 0, tonumber(new.settings.warmup) or 0 }
  return {
    names = { old.name, new.name },
    labels = rules.labels,
    kind = new.kind,
    cpus = chosen.pin and { chosen.pin },
    metric = rules.metric,
    limit_ns = chosen.max_time,
    warmup_ns = rules.settings.warmup or math.max(warmups[1], warmups[2]),
    launches = rules.launches,
    threshold = chosen.threshold / 100,
    alpha = rules.alpha,
    sample_children = rules.sample_children,
  }
end

---A case that raises is noted as a failure, and the rest go on.
---@param comparison BenchComparison
---@param shared CaseOutline[][]
---@param rules AbRules
---@param measure fun(given: CaseRules): Compared
---@return BenchComparison comparison
function cases.measure_each(comparison, shared, rules, measure)
  for i, outlines in ipairs(shared) do
    local name, given = outlines[2].name, rules_for(outlines[1], outlines[2], rules)
    given.title = ("[%d/%d] %s"):format(i, #shared, name)
    given.cases = #shared
    local ok, result = pcall(measure, given)
    if ok then
      table.insert(comparison.results, result)
    elseif not system.interrupted() then
      table.insert(comparison.failures, { name = name, error = tostring(result) })
    end
    comparison.interrupted = system.interrupted() or nil
    if comparison.interrupted then break end
  end
  return comparison
end

return cases
