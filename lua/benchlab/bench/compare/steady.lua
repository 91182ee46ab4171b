-- When a long launch settled, and whether it did.
--
-- The ratio of the two sides is the more sensitive measure, since the machine's own changes of speed cancel
-- in it. The time of one side counts only when it changes by more than a machine's speed does.

local stats = require "benchlab.core.stats"

local steady = {}

local CHUNKS = 8

---A ratio has changed when it has moved by this many standard deviations.
local DEVIATIONS = 5

---With fewer pairs than this, their noise is unknown, and only a gross change counts.
local FEW_PAIRS, GROSS = 16, math.log(1.15)

---A side's time has changed for certain by the first factor. By the second it may have, and a short
---warm-up is cheap enough to allow for that.
local CERTAIN, LIKELY, SHORT_SHARE = math.log(2.5), math.log(1.25), 1 / 16

---A side drifts when its time changes this much with every doubling of its age.
local DRIFT = math.log(1.1)

---@param values number[]
---@param after integer
---@param last integer
---@return number
local function median(values, after, last)
  return stats.median(table.move(values, after + 1, last, 1, {}))
end

---From the steps between neighbours, which a trend or a single jump hardly affects.
---@param values number[]
---@param after integer
---@return number deviation
local function noise(values, after)
  local steps = {}
  for i = after + 2, #values do
    steps[#steps + 1] = values[i] - values[i - 1]
  end
  if not steps[1] then return 0 end
  local slope = steps[3] and stats.median(steps) or 0
  for i, step in ipairs(steps) do
    steps[i] = math.abs(step - slope)
  end
  return 1.05 * stats.median(steps)
end

---@param values number[]
---@param after integer
---@return number[] medians of up to CHUNKS equal parts
local function chunks(values, after)
  local count, medians = math.min(CHUNKS, #values - after), {}
  for i = 1, count do
    local length = #values - after
    medians[i] = median(values, after + (i - 1) * length // count, after + i * length // count)
  end
  return medians
end

---@param values number[]
---@return number? factor from the first sixteenth to the last half, if all of it is one slope
local function drift(values)
  local n = #values
  if n < 2 * FEW_PAIRS then return nil end
  local levels, rises, falls = {}, 0, 0
  for i, part in ipairs { 16, 8, 4, 2, 1 } do
    levels[i] = math.log(median(values, i > 1 and n // (2 * part) or 0, n // part))
    local step = levels[i] - (levels[i - 1] or levels[i])
    rises, falls = rises + (step > DRIFT and 1 or 0), falls + (step < -DRIFT and 1 or 0)
  end
  return math.max(rises, falls) == #levels - 1 and math.exp(levels[#levels] - levels[1]) or nil
end

---Ratios are logarithms of new over old.
---@class Settling
---@field cold integer the pairs before the steady state
---@field cold_ratio number? where those differ from it most, if they do
---@field ratio number in the end
---@field noise number of one pair's ratio, as a standard deviation
---@field trend number? what the ratio gained in the second half, if it was still moving
---@field drifts (number|nil)[] by side, the factor by which its time kept changing

---@param times PairedTimes
---@param warm integer pairs that were a warm-up because the suite or --warmup said so
---@param threshold number
---@return Settling
function steady.find(times, warm, threshold)
  local ratios, n = times.ratios, #times.ratios
  local half = warm + (n - warm) // 2
  local parts = chunks(ratios, half)
  local pair_noise, chunk_noise = noise(ratios, half), noise(parts, 0)
  local function tolerance(pairs)
    local deviation = math.max(chunk_noise, 1.25 * pair_noise / math.sqrt(pairs))
    return math.max(n - half < FEW_PAIRS and GROSS or threshold, DEVIATIONS * deviation)
  end

  local found = { cold = 0, ratio = median(ratios, half, n), noise = pair_noise }
  found.drifts = { drift(times[1]), drift(times[2]) }
  local trend = parts[#parts] - parts[1]
  found.trend = math.abs(trend) > 1.5 * tolerance((n - half) / #parts) and trend or nil

  local levels = { median(times[1], half, n), median(times[2], half, n) }
  local after, farthest = 0, 0
  while after < half do
    local last = math.min(half, math.max(2 * after, 1))
    local off = median(ratios, after, last) - found.ratio
    local is_off = math.abs(off) > tolerance(last - after)
    if is_off and last - after >= FEW_PAIRS and math.abs(off) > farthest then
      found.cold_ratio, farthest = found.ratio + off, math.abs(off)
    end
    for side = 1, 2 do
      local slower = found.drifts[side] and 0
        or math.log(median(times[side], after, last) / levels[side])
      local is_early = found.cold >= after and last <= math.max(1, n * SHORT_SHARE)
      is_off = is_off or math.abs(slower) > CERTAIN or is_early and slower > LIKELY
    end
    found.cold, after = is_off and last or found.cold, last
  end
  return found
end

return steady
