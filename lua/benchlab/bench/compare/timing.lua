-- Which part of a sample's time belongs to the code.
--
-- Time in which the system ran something else is not the code's, and time that the code waits is.
-- The two can be told apart only for code that runs on one thread. Whatever is left out is left
-- out by the same rule on both sides, so the side that is harder to judge decides for both.

local stats = require "benchlab.core.stats"

local timing = {}

---"running": neither side waits, so all time off the CPU is left out.
---"waiting": both wait, and only the time spent ready for a CPU is left out.
---"wall": nothing is left out.
---@alias Timing "running"|"waiting"|"wall"

---Other threads and processes count once they use this share of the time.
local HELPERS_SHARE = 0.03

---A side waits if it does in this share of its samples.
local WAITING_SHARE = 0.1

---A scheduler lets a thread run for longer than this. One that loses the CPU more often is giving
---it away, by yielding or by waking another.
local LEAST_SLICE_NS = 250e3

---@alias SamplePair Sample[] by side

---How one side uses the machine.
---@class Behaviour
---@field has_helpers boolean other threads or processes work for it
---@field helped number their share of its CPU time
---@field cpu_each number per operation, theirs included
---@field waits boolean
---@field waits_each number per operation
---@field is_opaque boolean its time off the CPU cannot be accounted for
---@field delayed number the share of the time for which it was ready and had no CPU

---@param pairs SamplePair[]
---@param side Side
---@return Behaviour
function timing.behaviour(pairs, side)
  local total, waiting, is_known = {}, 0, true
  for _, name in ipairs { "n", "elapsed", "cpu", "helpers", "delay", "waits", "preemptions" } do
    total[name] = 0
    for _, pair in ipairs(pairs) do
      total[name] = total[name] + pair[side][name]
    end
  end
  for _, pair in ipairs(pairs) do
    waiting = waiting + (pair[side].waits > 0 and 1 or 0)
    is_known = is_known and pair[side].waits >= 0
  end
  local cpu = math.max(total.cpu + total.helpers, 1)
  local waits = waiting > WAITING_SHARE * #pairs
  local hands_over = (total.preemptions - #pairs) * LEAST_SLICE_NS > total.cpu
  return {
    has_helpers = total.helpers > HELPERS_SHARE * total.elapsed,
    helped = math.max(total.helpers, 0) / cpu,
    cpu_each = cpu / total.n,
    waits = waits,
    waits_each = math.max(total.waits, 0) / total.n,
    is_opaque = not is_known or hands_over or waits and total.delay < 0,
    delayed = math.min(math.max(total.delay, 0) / math.max(total.elapsed, 1), 0.99),
  }
end

---@param old Behaviour
---@param new Behaviour
---@return Timing
function timing.choose(old, new)
  local is_opaque = old.has_helpers or new.has_helpers or old.is_opaque or new.is_opaque
  if is_opaque or old.waits ~= new.waits then return "wall" end
  return old.waits and "waiting" or "running"
end

---Stands in for a time of 0, which a coarse clock can give.
local TINY = 1e-12

---@param sample Sample
---@param rule Timing
---@return number ns per operation
function timing.per_operation(sample, rule)
  local lost = rule == "wall" and 0 or sample.elapsed - sample.cpu
  if rule == "waiting" or sample.waits > 0 then lost = math.min(lost, sample.delay) end
  local kept = 1 - math.max(lost, 0) / math.max(sample.elapsed, 1)
  return math.max(sample.time * kept / sample.n, TINY)
end

---The samples of a launch, pair by pair.
---@class PairedTimes
---@field [Side] number[] ns per operation
---@field ratios number[] the logarithm of new over old

---@param pairs SamplePair[]
---@param rule Timing
---@return PairedTimes
function timing.times(pairs, rule)
  local times = { {}, {}, ratios = {} }
  for i, pair in ipairs(pairs) do
    local old, new = timing.per_operation(pair[1], rule), timing.per_operation(pair[2], rule)
    times[1][i], times[2][i], times.ratios[i] = old, new, math.log(new / old)
  end
  return times
end

---Operations are uneven when the slowest tenth of the samples take this many times the fastest.
local UNEVEN = 2.5

---Wall time is uneven on any busy machine, so CPU time stands in for it.
---@param pairs SamplePair[]
---@param after integer the pairs to pass over
---@param rule Timing
---@return boolean
function timing.is_uneven(pairs, after, rule)
  for side = 1, 2 do
    local costs = {}
    for i = after + 1, #pairs do
      local sample = pairs[i][side]
      costs[i - after] = rule == "wall" and (sample.cpu + sample.helpers) / sample.n
        or timing.per_operation(sample, rule)
    end
    local cheap = stats.quantile(costs, 0.1)
    if cheap > 0 and stats.quantile(costs, 0.9) > UNEVEN * cheap then return true end
  end
  return false
end

return timing
