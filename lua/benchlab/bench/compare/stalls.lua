-- Rare slow samples, and whose they are.
--
-- The machine's interruptions fall on either side by chance. So slow samples that keep falling on
-- one side are that side's own, and are part of its mean.

local stats = require "benchlab.core.stats"

local stalls = {}

---The smallest stall, as a fraction of a typical sample.
local SMALLEST = 1 / 8

---A stall is unmatched when it is this many times as long as any of the other side's.
local UNMATCHED = 3

---By how much each pair departs from the typical ratio, in typical samples. It is positive where
---the new side was the slow one.
---@param times PairedTimes
---@param after integer? the pairs to pass over
---@return number[]
function stalls.excesses(times, after)
  local function rest(values)
    return table.move(values, (after or 0) + 1, #values, 1, {})
  end
  local old, new, excesses = rest(times[1]), rest(times[2]), {}
  local ratio, level = math.exp(stats.median(rest(times.ratios))), stats.median(old)
  for i = 1, #old do
    excesses[i] = (new[i] / ratio - old[i]) / level
  end
  return excesses
end

---@class Stalls
---@field side Side that has more of them
---@field count integer on that side
---@field share number that they add to the ratio of the means; negative for the old side's
---@field score number of their one-sidedness, in standard deviations: k equal stalls score sqrt(k)

---@param excesses number[]
---@param least number
---@return Stalls
local function at_least(excesses, least)
  local sum, squares, counts = 0, 0, { 0, 0 }
  for _, excess in ipairs(excesses) do
    if math.abs(excess) >= least then
      local side = excess > 0 and 2 or 1
      sum, squares, counts[side] = sum + excess, squares + excess ^ 2, counts[side] + 1
    end
  end
  local side = sum > 0 and 2 or 1
  local score = squares > 0 and math.abs(sum) / math.sqrt(squares) or 0
  return { side = side, count = counts[side], share = sum / #excesses, score = score }
end

---Tries each size of stall, since the machine's many small ones would hide a few large ones.
---@param excesses number[]
---@param least_share number that matters
---@return Stalls? stalls the most one-sided of those that matter
function stalls.find(excesses, least_share)
  local best, size, tried = nil, SMALLEST, {}
  repeat
    local found = at_least(excesses, size)
    local matters = math.abs(found.share) > least_share
    best, size = matters and found.score >= (best or found).score and found or best, 2 * size
    tried[#tried + 1] = found
  until found.score == 0
  if not best then return nil end
  -- Small ones may raise the score, but a launch has to wait for those that make up the share.
  for _, found in ipairs(tried) do
    if found.share / best.share > 0.5 then best.count = math.min(best.count, found.count) end
  end
  return best
end

---On a noisy machine, a few stalls do not reach any score. They stand out all the same when the other
---side has nothing near their size.
---@param excesses number[]
---@return Stalls?
function stalls.unmatched(excesses)
  local longest = { -stats.quantile(excesses, 0), stats.quantile(excesses, 1) }
  local other = math.max(math.min(longest[1], longest[2]), 0)
  local found = at_least(excesses, math.max(UNMATCHED * other, SMALLEST))
  return found.count > 0 and found or nil
end

return stalls
