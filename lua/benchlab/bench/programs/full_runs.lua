-- Runs of one sample, about as long as a harness makes by itself. They see a cost that comes too seldom
-- for the launches. They are too few for a test, so they can only take a verdict away.

local runs_of = require "benchlab.bench.programs.runs"
local wording = require "benchlab.bench.results.wording"

local full_runs = {}

full_runs.LENGTH_NS = 1e9

local MOST = 3

---The share of a case's time that one pair of them may take.
local PAIR_SHARE = 1 / 5

local APART = math.log(1.05)

---@alias FullRequest { wanted: Wanted[], ns: number } with about how long a pair of them takes

---@param pair_ns number how long the two programs took over one sample each
---@param sample_ns number that they were asked for
---@param limit_ns number of the case
---@return number length_ns of a full run's sample
---@return number ns that a pair of them will take
function full_runs.length(pair_ns, sample_ns, limit_ns)
  local length_ns = math.min(full_runs.LENGTH_NS, sample_ns * PAIR_SHARE * limit_ns / pair_ns)
  return length_ns, pair_ns * length_ns / sample_ns
end

---@param ratios number[] at least one
---@param usual number
---@param gap number
---@return number? ratio the nearest to the usual one, if all lie beyond the gap on one side of it
local function nearest_apart(ratios, usual, gap)
  local least, most = math.min(table.unpack(ratios)), math.max(table.unpack(ratios))
  return least > usual + gap and least or most < usual - gap and most or nil
end

---Those that differ from the launches are repeated, since the machine may have been the cause.
---@param run fun(request: RunRequest): RunPair
---@param plan ProgramPlan whose `full_ratios` they add to
---@param found Estimate of the launches
---@param has_time fun(ns: number): boolean
function full_runs.take(run, plan, found, has_time)
  local ratios, full = plan.full_ratios, plan.full
  if not (ratios and full) then return end
  local usual = math.log(found.new_ns / found.old_ns)
  repeat
    local old, new = table.unpack(run { wanted = full.wanted, is_pinned = plan.is_pinned })
    ratios[#ratios + 1] = math.log(runs_of.undisturbed_cost(new) / runs_of.undisturbed_cost(old))
  until #ratios == MOST or not nearest_apart(ratios, usual, APART) or not has_time(full.ns)
end

local UNSEEN = "there was no time for a long run, so a cost that comes seldom is not measured;"
  .. " --max-time allows longer"
local DIFFERENT = "long runs changed by %s, and short samples by %s: a side may have a cost that"
  .. " comes too seldom for those; time it with the harness's own long runs"

---The fewer runs there was time for, the further off they must be.
---@type Check
function full_runs.check(outcome, rules)
  local plan = outcome.plan --[[@as ProgramPlan]]
  local found = outcome.estimate
  local ratios = rules.metric == "time" and plan.full_ratios
  if not ratios then return nil end
  if not ratios[1] then return outcome.verdict == "unchanged" and { says = UNSEEN } or nil end
  local usual = math.log(found.new_ns / found.old_ns)
  local ratio = nearest_apart(ratios, usual, APART * MOST / #ratios)
  if not ratio then return nil end
  local says = DIFFERENT:format(wording.change(math.exp(ratio) - 1), wording.change(found.change))
  return { says = says, ratios = { ratio } }
end

return full_runs
