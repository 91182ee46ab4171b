-- Compares the cases that two suites share, one duel each.

local duel = require "benchlab.compare.duel"
local estimate = require "benchlab.compare.estimate"
local failure = require "benchlab.failure"
local machine = require "benchlab.measure.machine"
local paired = require "benchlab.compare.paired"
local selection = require "benchlab.suite.selection"
local system = require "benchlab.core.os"
local verdict = require "benchlab.compare.verdict"
local worker = require "benchlab.measure.worker"

local suites = {}

---The first load may compile, so it gets longer than a turn does.
local LOAD_TIMEOUT_NS = 60e9

---@class AbRules
---@field labels string[]
---@field filters string[]
---@field metric string
---@field threshold number
---@field alpha number
---@field budget_ns number
---@field launches integer?
---@field seed integer
---@field pin integer|false|nil false for no pinning
---@field timeout_ns number?

---@param origin SuiteOrigin
---@param rules AbRules
---@return CaseOutline[]
local function list_cases(origin, rules)
  local log <close> = failure.check(io.tmpfile())
  local timeout_ns = rules.timeout_ns or LOAD_TIMEOUT_NS
  local lister <close> = worker.start(
    origin,
    { seed = rules.seed, timeout_ns = timeout_ns, stdout = false, stderr = log }
  )
  return (lister:call("list", rules.metric))
end

---@param old SuiteOrigin
---@param new SuiteOrigin
---@param rules AbRules
---@param comparison BenchComparison gets the names that are on one side only
---@return CaseOutline[] shared
local function match_cases(old, new, rules, comparison)
  local all, sides = {}, {}
  for side, origin in ipairs { old, new } do
    local ok, cases = pcall(list_cases, origin, rules)
    if not ok then
      local is_placed = tostring(cases):find(rules.labels[side], 1, true) == 1
      failure.raise(is_placed and tostring(cases) or ("%s: %s"):format(rules.labels[side], cases))
    end
    for _, case in ipairs(cases) do
      all[#all + 1] = not sides[case.name] and case or nil
      sides[case.name] = (sides[case.name] or 0) | side
    end
  end
  local shared = {}
  for _, case in ipairs(selection.cases(all, rules.filters)) do
    local list = ({ comparison.only_old, comparison.only_new })[sides[case.name]]
    table.insert(list or shared, list and case.name or case)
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
  return shared
end

---@param old SuiteOrigin
---@param new SuiteOrigin
---@param rules AbRules
---@return BenchComparison
function suites.compare(old, new, rules)
  local comparison = verdict.comparison("paired", rules.labels, rules)
  comparison.seed = rules.seed
  local shared = match_cases(old, new, rules, comparison)
  -- Bonferroni's correction: the chance of any false alarm in the whole suite stays below alpha.
  local alpha = rules.alpha / #shared
  local needed = paired.least_launches(alpha) - 2
  if (rules.launches or needed) < needed then
    table.insert(
      comparison.warnings,
      ("no change can be significant with fewer than %d launches"):format(needed)
    )
  end

  for i, case in ipairs(shared) do
    local began, pin = system.now(), rules.pin == nil and case.pin or rules.pin
    local problem = pin and machine.cpu_problem(pin)
    if problem then failure.raise("%s: %s", case.name, problem) end
    local ok, rounds = pcall(
      duel.run,
      { label = rules.labels[1], origin = old, name = case.name },
      { label = rules.labels[2], origin = new, name = case.name },
      {
        kind = case.kind,
        metric = rules.metric,
        budget_ns = rules.budget_ns,
        alpha = alpha,
        seed = rules.seed,
        launches = rules.launches,
        cpus = pin and { pin },
        timeout_ns = rules.timeout_ns,
        title = ("[%d/%d] %s"):format(i, #shared, case.name),
      }
    )
    if ok then
      local found = estimate.of(rounds, alpha, rules.threshold, rules.metric)
      local limits = {
        threshold = rules.threshold,
        alpha = rules.alpha,
        cases = #shared,
        spent_ns = system.now() - began,
      }
      table.insert(comparison.results, verdict.paired(case.name, found, limits))
    elseif not system.interrupted() then
      table.insert(comparison.failures, { name = case.name, error = tostring(rounds) })
    end
    comparison.interrupted = system.interrupted() or nil
    if comparison.interrupted then break end
  end
  return comparison
end

return suites
