-- The first launch of a case: a long one, like the plain loop whose result we are after.
--
-- The launches that follow are short, so that there can be many. This one shows how short they can
-- be without missing something: a slow start, a cache that fills, a stall that is rare.

local stalls = require "benchlab.bench.compare.stalls"
local stats = require "benchlab.core.stats"
local steady = require "benchlab.bench.compare.steady"
local timing = require "benchlab.bench.compare.timing"

local pilot = {}

---Short enough that the machine hardly changes within a pair, and long enough that refilling
---the caches after the other side's turn is a small part of one. A time limit under two seconds
---shortens them, since it leaves too few pairs to average out the machine's interruptions.
local SAMPLE_NS, SHORTEST_SAMPLE_NS = 200e3, 50e3

---Beside a slow operation, the other side's sample grows up to this.
local LONGEST_SAMPLE_NS = 10e6
local LARGEST_BATCH = 1 << 36

---The usual length. It is doubled while something is unclear, up to a share of the time limit.
local LENGTH_NS, MOST_SHARE = 1.5e9, 1 / 3

---A busy machine must not hide a rare stall, so the code itself gets this share of that length.
local LEAST_OWN_SHARE = 2 / 3

---Stalls are put down to the code at the first of these scores, which takes eight of them. When
---time has run out the second is enough, which three large ones reach.
local CERTAIN_STALLS, LIKELY_STALLS = 2.75, 1.7

---The sides disturb each other if this many pairs of long turns all differ this much from short ones.
local LONG_TURNS, LONG_TURN_NS, DISTURBED = 5, 25e6, math.log(1.1)

---@class Pilot
---@field rules PairedRules
---@field sample_ns number
---@field pairs SamplePair[]
---@field first_ns number[] by side, what its first operation took
---@field costs number[][] by side, what an operation took in its latest samples, overheads included
---@field sizes integer[] by side, the operations in a sample
---@field started integer[] by side, the operations before the first pair
---@field warm integer the pairs that fell within the suite's warm-up
---@field busy_pairs integer the pairs after which the machine was busy
---@field behaviours Behaviour[]
---@field has_helpers boolean
---@field is_pinned boolean
---@field timing Timing
---@field times PairedTimes
---@field settling Settling
---@field steady_from integer the pairs before those that count
---@field stalls Stalls? that are the code's
---@field unattributed_stalls Stalls? too few to tell whose they are
---@field is_suspect boolean those are unlike the machine's
---@field is_uneven boolean operations differ much in cost, so that a median says little of their mean
---@field long_ratio number? in long turns, if that is another
---@field inspections Inspection[]
---@field overhead_ns number of launching and ending
local Pilot = {}
Pilot.__index = Pilot

---@param launched Launched
---@param side Side
---@param n integer
---@return Sample
function Pilot:turn(launched, side, n)
  local sample, costs = launched:turn(side, n), self.costs[side]
  table.insert(costs, 1, math.max(sample.elapsed, 1) / n)
  costs[4] = nil
  return sample
end

---The least of the latest samples is the one that was disturbed least.
---@param side Side
---@return number ns
function Pilot:cost(side)
  return math.min(table.unpack(self.costs[side]))
end

---Equal batches cancel the fixed cost of a batch, so sizes that are near are made the same.
function Pilot:resize()
  local costs = { self:cost(1), self:cost(2) }
  local slowest = math.max(costs[1], costs[2])
  local longest = math.max(LONGEST_SAMPLE_NS, self.rules.warmup_ns or 0)
  local length = math.max(self.sample_ns, math.min(slowest, longest))
  for side = 1, 2 do
    local cost = slowest < 2 * math.min(costs[1], costs[2]) and slowest or costs[side]
    self.sizes[side] = math.floor(math.max(1, math.min(length / cost + 0.5, LARGEST_BATCH)))
  end
end

---Runs each side in growing batches, until one is long enough to size the samples by.
---@param launched Launched
function Pilot:start(launched)
  for side = 1, 2 do
    local n, batches = 1, {}
    repeat
      local sample = self:turn(launched, side, n)
      batches[#batches + 1], self.started[side] = { [side] = sample }, self.started[side] + n
      self.first_ns[side] = self.first_ns[side] or sample.time
      n = 4 * n
    until sample.elapsed >= self.sample_ns / 4 or n > LARGEST_BATCH
    self.behaviours[side] = timing.behaviour(batches, side)
  end
  self:notice_helpers(launched)
end

---@param launched Launched
function Pilot:notice_helpers(launched)
  for side, behaviour in ipairs(self.behaviours) do
    -- What a child does is unknown for as long as it lives.
    if launched:has_children(side) then
      behaviour.has_helpers, behaviour.helped = true, 1
    end
    self.has_helpers = self.has_helpers or behaviour.has_helpers
  end
end

---@param launched Launched
---@return SamplePair
function Pilot:add_pair(launched)
  self:resize()
  local pair = { self:turn(launched, 1, self.sizes[1]), self:turn(launched, 2, self.sizes[2]) }
  self.pairs[#self.pairs + 1] = pair
  self.busy_pairs = self.busy_pairs + (launched:is_machine_busy() and 1 or 0)
  return pair
end

---@param launched Launched
function Pilot:warm_up(launched)
  local spent = { self.first_ns[1], self.first_ns[2] }
  while math.min(spent[1], spent[2]) < (self.rules.warmup_ns or 0) do
    for side, sample in ipairs(self:add_pair(launched)) do
      spent[side] = spent[side] + sample.elapsed
    end
  end
  self.warm = #self.pairs
end

---Where the machine's interruptions stay in the times, a few long ones are nothing unusual. There,
---stalls are suspect when the other side has none like them, and more come as the launch goes on.
---@param lengths number how long the launch has run, as a multiple of its planned length
function Pilot:look_for_stalls(lengths)
  local threshold = self.rules.threshold
  local excesses = stalls.excesses(self.times, self.steady_from)
  local found = stalls.find(excesses, threshold / 2)
  self.stalls = found and found.score >= CERTAIN_STALLS and found or nil
  self.is_suspect = self.timing == "running"
  local unmatched = not self.is_suspect and stalls.unmatched(excesses)
  if unmatched and unmatched.count >= lengths and math.abs(unmatched.share) > 1.5 * threshold then
    found, self.is_suspect = unmatched, true
  end
  local least = (self.is_suspect and 1.5 or 10) * threshold
  self.unattributed_stalls = found and not self.stalls and math.abs(found.share) > least and found
    or nil
end

---@param launched Launched
---@param lengths number how long the launch has run, as a multiple of its planned length
---@return boolean is_clear whether running longer would add nothing
function Pilot:examine(launched, lengths)
  self.behaviours = { timing.behaviour(self.pairs, 1), timing.behaviour(self.pairs, 2) }
  self:notice_helpers(launched)
  self.timing = self.has_helpers and "wall" or timing.choose(table.unpack(self.behaviours))
  self.times = timing.times(self.pairs, self.timing)

  local threshold = self.rules.threshold
  self.settling = steady.find(self.times, self.warm, threshold)
  local late = self.warm + (#self.pairs - self.warm) * 3 // 4
  self.steady_from = math.max(self.warm, math.min(self.settling.cold * 3 // 2, late))

  self.is_uneven = timing.is_uneven(self.pairs, self.steady_from, self.timing)
  self:look_for_stalls(lengths)
  return not self.unattributed_stalls and not self.settling.trend
end

---In short turns each side can gain or lose by the other: it finds its data pushed out of the
---caches, or has its background work done during the other's turn.
---@param launched Launched
function Pilot:try_long_turns(launched)
  local offs, scale = {}, LONG_TURN_NS / self.sample_ns
  for i = 1, LONG_TURNS do
    local pair = {}
    for _, side in ipairs { 1 + i % 2, 2 - i % 2 } do
      pair[side] = launched:turn(side, math.ceil(self.sizes[side] * scale))
    end
    offs[i] = timing.times({ pair }, self.timing).ratios[1] - self.settling.ratio
    if offs[i] * (offs[1] > 0 and 1 or -1) < DISTURBED then return end
  end
  self.long_ratio = self.settling.ratio + stats.median(offs)
end

---@param launched Launched
---@param began integer
function Pilot:measure(launched, began)
  local rules = self.rules
  self:warm_up(launched)
  local start = rules.now()
  local length = math.min(rules.limit_ns / 4, math.max(LENGTH_NS, rules.limit_ns / 20))
  local own, least_own, lengths = 0, LEAST_OWN_SHARE * length, 1
  repeat
    repeat
      for _, sample in ipairs(self:add_pair(launched)) do
        own = own + sample.elapsed - math.max(sample.delay, 0)
      end
    until rules.now() >= start + length + (own < least_own and rules.limit_ns / 12 or 0)
    local is_clear = self:examine(launched, lengths)
    length, lengths = 2 * (rules.now() - start), 2 * lengths
  until is_clear or start + length > began + MOST_SHARE * rules.limit_ns

  local unattributed = self.unattributed_stalls
  if unattributed and unattributed.score >= LIKELY_STALLS and self.is_suspect then
    self.stalls, self.unattributed_stalls = unattributed, nil
  end
  local has_short_turns = math.max(self:cost(1), self:cost(2)) < LONG_TURN_NS / 4
  local has_time = rules.limit_ns >= 8 * LONG_TURNS * LONG_TURN_NS
  if has_short_turns and has_time and not (self.stalls or rules.is_command) then
    self:try_long_turns(launched)
  end
end

---@param pairs integer
---@return number ns for which a side had run, on average, by the end of that pair
function Pilot:age(pairs)
  local ns = self.first_ns[1] + self.first_ns[2]
  for i = 1, math.min(pairs, #self.pairs) do
    ns = ns + self.pairs[i][1].elapsed + self.pairs[i][2].elapsed
  end
  return ns / 2
end

---@param side Side
---@return number suspensions per operation
function Pilot:suspensions(side)
  local last = self.pairs[#self.pairs][side]
  return last.suspensions / last.n
end

---@param rules PairedRules
---@param has_helpers boolean whether threads or child processes are known of already
---@return Pilot
function pilot.run(rules, has_helpers)
  local self = setmetatable({
    rules = rules,
    sample_ns = math.max(SHORTEST_SAMPLE_NS, math.min(SAMPLE_NS, rules.limit_ns / 10000)),
    pairs = {},
    first_ns = {},
    costs = { {}, {} },
    sizes = {},
    started = { 0, 0 },
    busy_pairs = 0,
    behaviours = {},
    has_helpers = has_helpers,
  }, Pilot)
  local began = rules.now()
  local running
  do
    local launched <close> = rules.launch(1)
    running = -rules.now()
    if rules.is_command then launched:start_together() end
    self:start(launched)
    self.is_pinned = rules.may_pin and not self.has_helpers
    if self.is_pinned then launched:pin() end
    self:measure(launched, began)
    self.inspections =
      { launched:inspect(1, self:suspensions(1)), launched:inspect(2, self:suspensions(2)) }
    running = running + rules.now()
  end
  self.overhead_ns = rules.now() - began - running
  return self
end

return pilot
