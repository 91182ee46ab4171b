-- How the launches of a case are to run, from what its first, long launch showed.

local stats = require "benchlab.core.stats"

local plan = {}

---Even code that starts at full speed gets this many samples of warm-up.
local LEAST_WARM_PAIRS = 8

---A launch measures until the noise of its pairs is small beside the variation between launches,
---which is about this share. After that, time is better spent on more launches.
local LAUNCH_VARIATION, LEAST_NS, MOST_NS = 0.007, 16e6, 100e6

---An operation this slow needs no warm-up, if its first was like the others.
local SLOW_NS, ALIKE = 250e6, math.log(1.15)

local LONG_TURN_NS = 100e6

---However short the time limit, a launch measures for this share of the suite's own warm-up.
local OF_WARM_UP = 1 / 8

---@class LaunchPlan
---@field timing Timing
---@field is_pinned boolean
---@field sizes integer[] by side, the operations in a sample
---@field warm integer[] by side, in operations
---@field warm_ns number that each side's warm-up lasts at least
---@field pairs integer to measure
---@field least_pairs integer
---@field most_pairs integer
---@field period integer? the pairs from one stall to the next
---@field in_long_turns boolean? each side warms up and is measured by itself
---@field average Average
---@field is_cut_short boolean the limit has no room for launches that are like the pilot
---@field each_ns number about how long one takes
---@field wanted_ns number and would take if it were not cut short

---@param pilot Pilot
---@return boolean
local function starts_warm(pilot)
  for side = 1, 2 do
    local typical = stats.median(pilot.times[side])
    local is_alike = math.abs(math.log(math.max(pilot.first_ns[side], 1) / typical)) < ALIKE
    if not is_alike or typical < SLOW_NS and not pilot.rules.is_command then return false end
  end
  return pilot.steady_from == 0
end

---@param pilot Pilot
---@param pairs integer
---@return integer[] operations by side, up to the end of that pair of the pilot
local function operations_until(pilot, pairs)
  local operations = { table.unpack(pilot.started) }
  for i = 1, math.min(pairs, #pilot.pairs) do
    for side, sample in ipairs(pilot.pairs[i]) do
      operations[side] = operations[side] + sample.n
    end
  end
  -- Sides that take equal samples must be equally far on, in case their state grows.
  if pilot.sizes[1] == pilot.sizes[2] then
    local most = math.max(operations[1], operations[2])
    operations = { most, most }
  end
  return operations
end

---@param pilot Pilot
---@param room_ns number for one launch
---@return LaunchPlan
function plan.after(pilot, room_ns)
  local steady_pairs = #pilot.pairs - pilot.steady_from
  local pair_ns = 2 * (pilot:age(#pilot.pairs) - pilot:age(pilot.steady_from)) / steady_pairs
  local made = {
    timing = pilot.timing,
    is_pinned = pilot.is_pinned,
    sizes = pilot.sizes,
    warm_ns = pilot.rules.warmup_ns or 0,
    period = pilot.stalls and math.ceil(steady_pairs / pilot.stalls.count),
    in_long_turns = pilot.long_ratio ~= nil,
    average = (pilot.stalls or pilot.is_uneven) and "mean"
      or pilot.timing == "running" and "clipped"
      or "median",
  }

  local least_warm = math.floor(LEAST_WARM_PAIRS * math.min(1, 2 * pilot.sample_ns / pair_ns))
  local needed_warm = pilot.settling.trend and #pilot.pairs // 2 or pilot.steady_from
  local warm = math.max(needed_warm, least_warm)
  local overhead = pilot.overhead_ns + 2 * pilot:age(warm)
  local best = math.sqrt(overhead * pair_ns) * pilot.settling.noise / LAUNCH_VARIATION
  local length = math.max(LEAST_NS, math.min(best, MOST_NS), overhead / 2)
  local least_pairs = math.max(pair_ns < SLOW_NS and 3 or 1, made.warm_ns * OF_WARM_UP // pair_ns)
  local needed_pairs = made.in_long_turns and math.ceil(2 * LONG_TURN_NS / pair_ns)
    or made.period
    or 1
  local waiting = (made.period or 0) / 2 * pair_ns
  made.wanted_ns = overhead + waiting + math.max(needed_pairs, least_pairs) * pair_ns

  -- The suite's own warm-up is never cut, nor is a launch that is mostly overhead.
  local spare = math.max(room_ns, 2 * pilot.overhead_ns) - pilot.overhead_ns
  local affordable = math.max(spare / pair_ns, pilot.warm + least_warm + least_pairs)
  made.is_cut_short = needed_warm + (made.period or 0) / 2 + needed_pairs > 1.25 * affordable
  if made.is_cut_short then
    warm = math.max(pilot.warm, least_warm, math.min(warm, math.floor(0.8 * affordable)))
    made.period, made.in_long_turns, needed_pairs = nil, nil, 1
    length = (pilot.stalls or pilot.long_ratio) and math.huge or length
  end
  local pairs = math.min(math.max(length / pair_ns, 2 * (made.period or 0)), affordable - warm)
  pairs = made.period and pairs // made.period * made.period or pairs
  made.pairs = math.floor(math.max(pairs, needed_pairs, least_pairs))
  made.least_pairs, made.most_pairs = least_pairs, made.pairs

  local warm_ns = 2 * pilot:age(warm)
  made.warm = operations_until(pilot, warm)
  if starts_warm(pilot) and made.warm_ns == 0 then
    made.warm, warm_ns = { 0, 0 }, 0
  end
  made.each_ns = pilot.overhead_ns + warm_ns + ((made.period or 0) / 2 + made.pairs) * pair_ns
  return made
end

---Keeps to the time limit when launches turn out slower than they were planned.
---@param how LaunchPlan
---@param took_ns number for the latest launch
---@param room_ns number for each of those that must follow
function plan.fit(how, took_ns, room_ns)
  local pairs = math.min(how.pairs * room_ns / took_ns, how.most_pairs)
  how.pairs = math.floor(math.max(pairs, how.least_pairs))
end

return plan
