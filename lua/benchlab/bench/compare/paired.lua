-- Measures two versions against each other on a machine whose speed keeps changing.
--
-- The two take turns at short samples, so that a change of its speed affects both. But a process
-- is also a little faster or slower for as long as it lives, by the physical pages, addresses and
-- hash seeds that it happened to get. So both are launched many times, and each launch counts once.

local estimate = require "benchlab.bench.compare.estimate"
local generator = require "benchlab.bench.compare.random"
local pilot = require "benchlab.bench.compare.pilot"
local plan = require "benchlab.bench.compare.plan"
local sequential = require "benchlab.bench.compare.sequential"
local timing = require "benchlab.bench.compare.timing"

local paired = {}

---A batch of the warm-up grows until it takes this long.
local WARM_BATCH_NS = 1e6

---@class PairedRules
---@field launch fun(first: Side): Launched
---@field now fun(): integer
---@field progress fun(launches: integer)?
---@field limit_ns number
---@field warmup_ns number? as the suite gives it
---@field launches integer? exactly this many
---@field may_pin boolean
---@field cpus integer[]|false|nil that it is confined to already
---@field is_command boolean
---@field metric string
---@field threshold number
---@field alpha number for the whole suite
---@field cases integer in it
---@field seed integer

---Sides that are measured in turns warm up in turns, and the one that is further behind goes next.
---A side that finished early would have lost its caches by the time the other was ready.
---@param launched Launched
---@param sides Side[]
---@param operations integer[] by side
---@param how LaunchPlan
local function warm_up(launched, sides, operations, how)
  local batches, done, spent = { table.unpack(how.sizes) }, { 0, 0 }, { 0, 0 }
  local function progress(side)
    return math.min(
      (done[side] + 1) / (operations[side] + 1),
      (spent[side] + 1) / (how.warm_ns + 1)
    )
  end
  while true do
    local side = progress(sides[#sides]) < progress(sides[1]) and sides[#sides] or sides[1]
    if progress(side) >= 1 then return end
    local left = operations[side] - done[side]
    local sample =
      launched:turn(side, left > 0 and math.min(batches[side], left) or how.sizes[side])
    done[side], spent[side] = done[side] + sample.n, spent[side] + sample.elapsed
    if left > 0 and sample.elapsed < WARM_BATCH_NS then batches[side] = 2 * batches[side] end
  end
end

---Launches differ in where they start and end, and samples in their size, so that no rhythm of the
---code or of the machine favours a side every time.
---@param launched Launched
---@param how LaunchPlan
---@param first Side
---@param random fun(): number
---@return SamplePair[]
local function take_turns(launched, how, first, random)
  local order, pairs = { first, 3 - first }, {}
  local stretch, phase = 1 + random() / 4, random() * (how.period or 0)
  local warm = {}
  for side, n in ipairs(how.sizes) do
    warm[side] = math.floor(how.warm[side] * stretch + phase * n)
  end
  if how.in_long_turns then
    local pair = {}
    for _, side in ipairs(order) do
      warm_up(launched, { side }, warm, how)
      pair[side] = launched:turn(side, how.pairs * how.sizes[side])
    end
    return { pair }
  end
  warm_up(launched, order, warm, how)

  -- The first pair follows the longer turns of the warm-up, so it does not count.
  local has_lead_in = how.pairs > 4
  for i = has_lead_in and 0 or 1, how.pairs do
    local pair, scale = {}, 0.75 + random() / 2
    for _, side in ipairs(order) do
      pair[side] = launched:turn(side, math.floor(how.sizes[side] * scale + 0.5))
    end
    pairs[#pairs + 1] = i > 0 and pair or nil
  end
  return pairs
end

---@param rules PairedRules
---@param how LaunchPlan
---@param first Side
---@param random fun(): number
---@return LaunchFigures
---@return boolean has_helpers
local function run_launch(rules, how, first, random)
  local launched <close> = rules.launch(first)
  if how.is_pinned then launched:pin() end
  if rules.is_command then launched:start_together() end
  local pairs = take_turns(launched, how, first, random)
  local has_helpers = timing.behaviour(pairs, 1).has_helpers
    or timing.behaviour(pairs, 2).has_helpers
  return estimate.launch(pairs, how, rules.metric), has_helpers
end

---@class PairedOutcome
---@field estimate Estimate
---@field verdict Verdict by the launches alone
---@field launches LaunchFigures[]
---@field pilot Pilot
---@field plan LaunchPlan
---@field spent_ns number

---@param rules PairedRules
---@param began integer
---@param has_helpers boolean
---@return PairedOutcome? outcome nil when threads or child processes appeared too late for it
local function attempt(rules, began, has_helpers)
  local first = pilot.run(rules, has_helpers)
  if first.is_pinned and first.has_helpers then return nil end
  local deadline, random = began + rules.limit_ns, generator(rules.seed)
  local left_ns = math.max(deadline - rules.now(), 0)
  local least = rules.launches or sequential.least_launches(rules.alpha / rules.cases)
  local how = plan.after(first, left_ns / math.max(least - 1, 1))
  local test = sequential.test(rules, 1 + left_ns // how.each_ns)

  local counted = table.move(first.pairs, first.steady_from + 1, #first.pairs, 1, {})
  local launches, took_ns = { estimate.launch(counted, how, rules.metric) }, how.each_ns
  while true do
    local found, verdict = test:look(launches, rules.now() + took_ns > deadline)
    if found then
      local outcome = { estimate = found, verdict = verdict, launches = launches }
      outcome.pilot, outcome.plan, outcome.spent_ns = first, how, rules.now() - began
      return outcome
    end
    if rules.progress then rules.progress(#launches) end
    local start = rules.now()
    if test.least > #launches then
      plan.fit(how, took_ns, (deadline - start) / (test.least - #launches))
    end
    local figures, is_helped = run_launch(rules, how, 1 + #launches % 2, random)
    if is_helped and how.is_pinned then return nil end
    launches[#launches + 1], took_ns = figures, math.max(rules.now() - start, 1)
  end
end

---Raises when a side fails.
---@param rules PairedRules
---@return PairedOutcome
function paired.run(rules)
  local began = rules.now()
  return attempt(rules, began, false) or assert(attempt(rules, began, true))
end

return paired
