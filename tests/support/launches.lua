-- Simulated workers on a simulated machine, for comparisons that take no time.
--
-- A side is a table: the `cost` of an operation in ns, or `costs(done, n)` for the n after the
-- first `done`; the share of that which it `waits`, or leaves to a `helper` thread; and a `metric`.
-- The scenario has the two sides, the `bias` of a launch, the share of time that a `load` takes from
-- a running side, the `refill_ns` in which a side wins back a cache that both share, and any of the
-- PairedRules.

local case = require "benchlab.bench.compare.case"
local paired = require "benchlab.bench.compare.paired"

local launches = {}

local LAUNCH_NS, SLICE_NS = 4e6, 3e6

---@param every integer
---@param share number that the stalls add to the mean
function launches.stalling(cost, every, share)
  return function(done, n)
    return cost * (n + ((done + n) // every - done // every) * every * share)
  end
end

---@param operations integer that cost `cold`, before the rest cost `warm`
function launches.warming(cold, operations, warm)
  return function(done, n)
    local early = math.max(0, math.min(n, operations - done))
    return early * cold + (n - early) * warm
  end
end

local function sample(scenario, side, n, ns)
  local cpu = ns * (1 - (side.waits or 0) - (side.helper or 0))
  local is_preempted = math.random() < (scenario.load or 0) * cpu / SLICE_NS
  local delay = is_preempted and SLICE_NS or 0
  return {
    n = n,
    time = ns + delay,
    elapsed = ns + delay,
    cpu = cpu,
    helpers = ns * (side.helper or 0),
    delay = delay,
    waits = (side.waits or side.helper) and n or 0,
    preemptions = is_preempted and 1 or 0,
    suspensions = 0,
    counted = (side.metric or 0) * n,
  }
end

local function launcher(scenario, seen)
  local speed = 1
  return function()
    local bias, done, cached = {}, { 0, 0 }, { 0.5, 0.5 }
    for side = 1, 2 do
      bias[side] = 1 + (scenario.bias or 0) * (2 * math.random() - 1)
    end
    seen.now, seen.open = seen.now + 2 * LAUNCH_NS, seen.open + 1
    local launched = {}
    function launched.turn(_, which, n)
      local side = scenario[which]
      speed = math.min(1.3, math.max(0.8, speed + (math.random() - 0.5) / 500))
      local ns = side.costs and side.costs(done[which], n) or (side.cost or 1000) * n
      if scenario.refill_ns then
        local before = cached[which]
        cached[3 - which] = cached[3 - which] * math.exp(-ns / scenario.refill_ns)
        cached[which] = 1 - cached[3 - which]
        ns = ns * (2 - (before + cached[which]) / 2)
      end
      local taken = sample(scenario, side, n, ns * bias[which] * speed * (1 + math.random() / 200))
      seen.now, done[which] = seen.now + taken.elapsed, done[which] + n
      return taken
    end
    function launched.pin()
      seen.pinned = seen.pinned + 1
    end
    function launched.has_children()
      return false
    end
    function launched.is_machine_busy()
      return scenario.load ~= nil
    end
    function launched.inspect()
      return {}
    end
    return setmetatable(launched, {
      __close = function()
        seen.open = seen.open - 1
      end,
    })
  end
end

local RULES = {
  limit_ns = 20e9,
  may_pin = true,
  metric = "time",
  threshold = 0.01,
  alpha = 0.01,
  cases = 1,
  seed = 1,
}

---@return Compared result with the `seconds` that it took, its `pinned` launches, and all it `said`
function launches.compare(scenario)
  local seen = { now = 0, open = 0, pinned = 0 }
  local rules = setmetatable({ launch = launcher(scenario, seen) }, {
    __index = function(_, key)
      return scenario[key] or RULES[key]
    end,
  })
  function rules.now()
    return seen.now
  end
  math.randomseed(rules.seed)
  local result = case.result(paired.run(rules), rules)
  assert(seen.open == 0, "a launch was left open")
  result.seconds, result.pinned = seen.now / 1e9, seen.pinned
  result.said = table.concat(result.warnings, "\n")
  return result
end

return launches
