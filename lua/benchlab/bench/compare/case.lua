-- Compares the two versions of one case, and gathers all that is to be said of the result.

local checks = require "benchlab.bench.compare.checks"
local estimate = require "benchlab.bench.compare.estimate"
local launch = require "benchlab.bench.compare.launch"
local machine = require "benchlab.bench.machine"
local paired = require "benchlab.bench.compare.paired"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local verdict = require "benchlab.bench.compare.verdict"

local case = {}

---@class CaseRules
---@field names string[] of the case, on each side
---@field labels string[] of the sides, for messages
---@field title string for the progress line
---@field kind HookKind
---@field cpus integer[]|false|nil false for all; nil for the best choice
---@field metric string
---@field limit_ns number
---@field warmup_ns number?
---@field launches integer?
---@field threshold number
---@field alpha number
---@field cases integer that share alpha
---@field sample_children ChildSampler? with --why

---@param outcome PairedOutcome
---@param rules PairedRules
---@param list Check[]
---@return Compared
function case.judge(outcome, rules, list)
  local result = outcome.estimate --[[@as Compared]]
  result.verdict, result.threshold, result.warnings = outcome.verdict, rules.threshold, {}
  result.mean_change = math.exp(estimate.mean_ratio(outcome.launches)) - 1
  result.timing = outcome.plan.timing
  checks.apply(list, result, outcome, rules)
  if outcome.verdict == "inconclusive" then
    result.settle_ns = verdict.time_to_settle(result, rules.threshold, outcome.spent_ns)
  end
  return result
end

---@param outcome PairedOutcome of launches in workers
---@param rules PairedRules
---@return Compared
function case.result(outcome, rules)
  local result = case.judge(outcome, rules, checks.OF_WORKERS)
  if result.verdict == "inconclusive" and outcome.plan.is_cut_short then
    result.settle_ns = math.max(result.settle_ns or 0, 15 * outcome.plan.wanted_ns)
  end
  -- Where the time keeps changing, the short launches saw only its beginning.
  local scale = next(outcome.pilot.settling.drifts) and outcome.launches[1].old_ns / result.old_ns
  if scale and rules.metric == "time" then
    result.old_ns, result.new_ns = scale * result.old_ns, scale * result.new_ns
    result.old, result.new = result.old_ns, result.new_ns
  end
  return result
end

---Raises when a side fails, with its label.
---@param pool WorkerPool
---@param given CaseRules
---@return Compared
---@return Pilot
---@return LaunchPlan
function case.measure(pool, given)
  local _confined <close> = machine.confine(given.cpus)
  local assignment =
    { names = given.names, labels = given.labels, metric = given.metric, longest = {} }
  local rules = setmetatable({
    launch = function(first)
      return launch.open(pool, assignment, first)
    end,
    progress = function(done)
      terminal.progress(("%s, launch %d"):format(given.title, done + 1))
    end,
    now = system.now,
    seed = pool.options.seed,
    is_command = given.kind == "command",
    may_pin = given.cpus == nil and given.kind ~= "command",
  }, { __index = given }) --[[@as PairedRules]]

  terminal.progress(given.title)
  local outcome = paired.run(rules)
  terminal.progress(nil)
  local result = case.result(outcome, rules)
  result.name = given.names[2]
  return result, outcome.pilot, outcome.plan
end

return case
