-- Measures two versions against each other on a machine that will not hold still.
--
-- The two take turns at very short samples, in random order, so that whatever the machine does
-- meets both. But a process also keeps its luck, in physical pages, addresses and hash seeds, for
-- as long as it lives. So both are launched many times, and each launch counts once.

local paired = {}

---So short that most pairs meet no interrupt, which on a virtual machine costs tens of microseconds.
local SAMPLE_NS = 100e3

---A launch has shown its luck after this long, and further time is better spent on more launches.
local ENOUGH_NS = 20e6
local MOST_LAUNCHES = 60

---A few pairs say little when a body has a rhythm, as one that feeds a collector has. A launch goes
---on until it has one to two times this many, so that launches end at different beats, or until it
---has used this share of the budget.
local LEAST_PAIRS, MOST_SHARE = 16, 1 / 25

---One version, set up and ready. Closing it ends it.
---@class Contestant
---@field calibrate fun(self: Contestant, sample_ns: number): integer
---@field turn fun(self: Contestant, n: integer): number, number

---@alias Side 1|2 the old version, or the new

---@class PairedPlan
---@field launch fun(side: Side): Contestant
---@field budget_ns number
---@field least_launches integer that the test needs
---@field launches integer? exactly this many
---@field warm boolean whether a contestant needs a turn before its turns count
---@field seed integer
---@field now fun(): integer
---@field check fun(done: integer)? is called before each launch, and may raise

---Per operation, pair by pair, for each side.
---@class Round
---@field ns number[][]
---@field metric number[][]

---@param seed integer
---@return fun(): Side
local function coin(seed)
  local state = seed
  return function()
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 63) + 1
  end
end

---Launches both, and passes them to `use`.
---@generic T
---@param plan PairedPlan
---@param first Side
---@param use fun(both: Contestant[]): T
---@return T
local function with_both(plan, first, use)
  local one <close> = plan.launch(first)
  local other <close> = plan.launch(3 - first)
  local result = use { [first] = one, [3 - first] = other }
  return result
end

---Equal batches cancel the fixed cost of a batch, so sizes that are near are made the same.
---@param both Contestant[]
---@return integer[] sizes
local function batch_sizes(both)
  local old, new = both[1]:calibrate(SAMPLE_NS), both[2]:calibrate(SAMPLE_NS)
  if old > 2 * new or new > 2 * old then return { old, new } end
  return { (old + new) // 2, (old + new) // 2 }
end

---@param both Contestant[]
---@param sizes integer[]
---@param toss fun(): Side
---@param is_over fun(pairs: integer): boolean
---@return Round
local function take_turns(both, sizes, toss, is_over)
  local round, pair = { ns = { {}, {} }, metric = { {}, {} } }, 0
  repeat
    local side = toss()
    pair = pair + 1
    for _ = 1, 2 do
      round.ns[side][pair], round.metric[side][pair] = both[side]:turn(sizes[side])
      side = 3 - side
    end
  until is_over(pair)
  return round
end

---How long it runs depends only on the clock, never on the results so far: stopping at the first
---success would multiply the false alarms.
---@param plan PairedPlan
---@return Round[] rounds one a launch
function paired.run(plan)
  local began, toss = plan.now(), coin(plan.seed)
  local deadline, calibrating = began + plan.budget_ns, 0
  local sizes = with_both(plan, 1, function(both)
    local before = plan.now()
    local found = batch_sizes(both)
    calibrating = plan.now() - before
    return found
  end)

  -- Measuring gets as much time as launching, or less where launching is slow.
  local overhead = math.max(plan.now() - began - calibrating, 1)
  local each = overhead + math.max(math.min(overhead, ENOUGH_NS), overhead / 4)
  local affordable = math.floor((deadline - plan.now()) / each)
  local count = plan.launches or math.max(plan.least_launches, math.min(MOST_LAUNCHES, affordable))
  local rounds, spent_launching, first = {}, overhead, toss()
  while #rounds < count do
    if plan.check then plan.check(#rounds) end
    local start, left, measuring = plan.now(), count - #rounds, 0
    local spare = deadline - start - left * overhead
    if #rounds >= plan.least_launches and not plan.launches and start + overhead > deadline then
      break
    end
    -- The first launch is a long one, to meet stalls that come only after many operations.
    local share = math.max(spare, 0) * math.max(1 / left, #rounds == 0 and 0.2 or 0)
    first = 3 - first
    rounds[#rounds + 1] = with_both(plan, first, function(both)
      local before = plan.now()
      if plan.warm then
        both[first]:turn(sizes[first])
        both[3 - first]:turn(sizes[3 - first])
      end
      local round = take_turns(both, sizes, toss, function(taken)
        local enough = taken >= LEAST_PAIRS + #rounds % LEAST_PAIRS and share
          or MOST_SHARE * plan.budget_ns
        return plan.now() - before >= math.max(share, enough, 8 * SAMPLE_NS)
      end)
      measuring = plan.now() - before
      return round
    end)
    spent_launching = spent_launching + plan.now() - start - measuring
    overhead = spent_launching / (#rounds + 1)
  end
  return rounds
end

---@param alpha number
---@return integer launches with which a signed-rank test can reach it with room to spare
function paired.least_launches(alpha)
  return math.ceil(math.log(2 / alpha, 2)) + 2
end

return paired
