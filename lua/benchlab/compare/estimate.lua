-- What the launches of a paired comparison say. The launch is the unit of every test and interval.

local stats = require "benchlab.core.stats"
local wording = require "benchlab.measure.wording"

local estimate = {}

---The test for stalls gets this share of alpha, on top of the main test's.
local STALL_ALPHA = 0.1

local PROVEN_STALLS = "the slowdown comes as rare stalls: a typical sample changed by %s"
local SUSPECTED_STALLS = "the mean changed by %s, through rare stalls of the code or the machine"

---Stands in for a time of 0, which a coarse clock can give.
local TINY = 1e-12

---A change, as a fraction of the old value.
---@class Change
---@field change number? nil when the old value is 0 and the new is not
---@field low number?
---@field high number?
---@field p number?
---@field rising boolean? which way it went, even if by no fraction

---@param values number[]
---@return number
local function total(values)
  local sum = 0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  return sum
end

---@param rounds Round[]
---@param figure fun(old: number[], new: number[]): number
---@param member "ns"|"metric"?
---@return number[] figures one a launch
local function each_launch(rounds, figure, member)
  local figures = {}
  for i, round in ipairs(rounds) do
    local sides = round[member or "metric"]
    figures[i] = figure(sides[1], sides[2])
  end
  return figures
end

local function typical_ratio(old, new)
  local ratios = {}
  for i = 1, #old do
    ratios[i] = math.log(math.max(new[i], TINY) / math.max(old[i], TINY))
  end
  return stats.median(ratios)
end

local function mean_ratio(old, new)
  return math.log(total(new) / total(old))
end

local function mean_difference(old, new)
  return (total(new) - total(old)) / #old
end

local function smallest(old, new)
  return math.min(stats.quantile(old, 0), stats.quantile(new, 0))
end

---@param figures number[]
---@param alpha number
---@param as_change fun(figure: number): number?
---@return Change
local function test(figures, alpha, as_change)
  local shift = stats.signed_rank(figures, 1 - alpha)
  return {
    change = as_change(shift.estimate),
    low = shift.low and as_change(shift.low),
    high = shift.high and as_change(shift.high),
    p = shift.p,
    rising = shift.estimate > 0,
  }
end

local function from_logarithm(figure)
  return math.exp(figure) - 1
end

---@param rounds Round[]
---@return number change of the mean over all their samples
local function pooled_change(rounds)
  local old, new = 0, 0
  for _, round in ipairs(rounds) do
    old, new = old + total(round.metric[1]), new + total(round.metric[2])
  end
  return new / old - 1
end

---@param rounds Round[]
---@param member "ns"|"metric"
---@param center fun(values: number[]): number
---@return number
local function old_level(rounds, member, center)
  return stats.median(each_launch(rounds, function(old)
    return center(old)
  end, member))
end

local function mean(values)
  return total(values) / #values
end

---@class Estimate: Change
---@field old_ns number
---@field new_ns number
---@field old number of the metric
---@field new number
---@field launches integer
---@field changes number[] launch by launch
---@field old_samples number[] likewise
---@field new_samples number[]
---@field mean_change number?
---@field stalls "proven"|"suspected"?
---@field warnings string[]

---Medians hide rare stalls, so the means are tested too, and take over where they show more.
---@param result Estimate
---@param rounds Round[]
---@param alpha number
---@param threshold number
local function look_for_stalls(result, rounds, alpha, threshold)
  local means = test(each_launch(rounds, mean_ratio), alpha * STALL_ALPHA, from_logarithm)
  local typical = assert(result.change)
  result.mean_change = pooled_change(rounds)
  -- A stall that needs many operations to come about shows only in the long first launch.
  local worst = math.max(result.mean_change, pooled_change { rounds[1] })
  local is_beyond = means.change > threshold
    and means.change - typical > math.max(threshold, typical)
  if means.p < alpha * STALL_ALPHA and is_beyond then
    result.stalls = "proven"
    result.change, result.low, result.high = means.change, means.low, means.high
    result.p, result.rising = means.p / STALL_ALPHA, true
    result.old, result.old_ns = old_level(rounds, "metric", mean), old_level(rounds, "ns", mean)
    result.warnings[1] = PROVEN_STALLS:format(wording.change(typical))
  elseif worst > threshold and worst - typical > threshold / 2 and typical <= threshold then
    result.stalls = "suspected"
    result.warnings[1] = SUSPECTED_STALLS:format(wording.change(worst))
  end
end

---Positive values are compared by ratio. A counter that can be 0 is compared by difference.
---@param rounds Round[]
---@param alpha number
---@param threshold number
---@param metric string
---@return Estimate
function estimate.of(rounds, alpha, threshold, metric)
  local is_positive = stats.quantile(each_launch(rounds, smallest), 0) > 0
  local center = is_positive and stats.median or mean
  local old = old_level(rounds, "metric", center)
  local as_change = is_positive and from_logarithm
    or function(difference)
      return difference == 0 and 0 or old ~= 0 and difference / math.abs(old) or nil
    end
  local figures = each_launch(rounds, is_positive and typical_ratio or mean_difference)

  local result = test(figures, alpha, as_change) --[[@as Estimate]]
  result.old, result.old_ns = old, old_level(rounds, "ns", stats.median)
  result.launches, result.warnings, result.changes = #rounds, {}, {}
  result.old_samples, result.new_samples = {}, {}
  for i, figure in ipairs(figures) do
    result.old_samples[i] = center(rounds[i].metric[1])
    result.new_samples[i] = center(rounds[i].metric[2])
    result.changes[#result.changes + 1] = as_change(figure)
  end
  if is_positive then look_for_stalls(result, rounds, alpha, threshold) end

  -- The machine's speed wanders between launches, so the new level is known best from the old.
  result.new = is_positive and result.old * (1 + result.change) or old + stats.median(figures)
  result.new_ns = metric == "time" and result.new
    or result.old_ns * math.exp(stats.median(each_launch(rounds, typical_ratio, "ns")))
  return result
end

return estimate
