-- The paired comparison on a fake clock, with simulated workers on a simulated noisy machine.

local estimate = require "benchlab.compare.estimate"
local paired = require "benchlab.compare.paired"
local verdict = require "benchlab.compare.verdict"

-- `world` has the new side's `slowdown` and `stall_every` so many calls, and a launch's `luck`.
local function simulate(world)
  math.randomseed(world.seed or 1)
  local now, speed, open = 0, 1, 0
  local function launch(side)
    local cost = (world.cost or 1000) * (side == 2 and 1 + (world.slowdown or 0) or 1)
    local luck, calls = 1 + (world.luck or 0) * (2 * math.random() - 1), 0
    now, open = now + 4e6, open + 1
    return setmetatable({
      calibrate = function(_, sample_ns)
        return math.max(1, math.floor(sample_ns / cost))
      end,
      turn = function(_, n)
        speed = math.min(1.5, math.max(0.7, speed + (math.random() - 0.5) / 200))
        local every = side == 2 and world.stall_every or math.maxinteger
        local stalls = (calls + n) // every - calls // every
        local ns = cost * luck * speed + stalls * every * cost * 0.05 / n
        now, calls = now + ns * n, calls + n
        return ns, world.metric and world.metric[side] or ns
      end,
    }, {
      __close = function()
        open = open - 1
      end,
    })
  end
  local alpha = 0.01 / (world.cases or 1)
  local rounds = paired.run {
    launch = launch,
    budget_ns = 1e9,
    least_launches = paired.least_launches(alpha),
    launches = world.launches,
    warm = true,
    seed = world.seed or 1,
    now = function()
      return now
    end,
  }
  assert.equal(0, open)
  local found = estimate.of(rounds, alpha, 0.005, world.metric and "allocs" or "time")
  return verdict.paired(
    "a",
    found,
    { threshold = 0.005, alpha = 0.01, cases = world.cases or 1, spent_ns = now }
  ),
    now
end

describe("a paired comparison", function()
  it("finds 1% on a machine whose speed wanders, within its budget", function()
    local result, spent = simulate { slowdown = 0.01 }
    assert.equal("regressed", result.verdict)
    assert.is_true(result.low < 0.01 and result.high > 0.01 and result.low > 0.009)
    assert.near(1e9, spent, 2e7)
    assert.equal("improved", simulate({ slowdown = -0.01 }).verdict)
  end)

  it("says unchanged only when the whole interval is within the threshold", function()
    assert.equal("unchanged", simulate({ slowdown = 0.002 }).verdict)
    local result = simulate { luck = 0.05 }
    assert.equal("inconclusive", result.verdict)
    assert.is_true(result.settle_ns > 2e9)
  end)

  it("does not say unchanged when the interval leaves the threshold on either side", function()
    for _, found in ipairs { { low = -0.02, high = 0.001 }, { low = -0.001, high = 0.02 } } do
      found.change, found.p = 0, 0.5
      local rules = { threshold = 0.005, alpha = 0.01, cases = 1, spent_ns = 1e9 }
      assert.equal("inconclusive", verdict.paired("a", found, rules).verdict)
    end
  end)

  it("does not take the luck of launches for a change", function()
    local alarms = 0
    for seed = 1, 60 do
      local word = simulate({ luck = 0.05, seed = seed, cost = 2e6 }).verdict
      alarms = alarms + ((word == "regressed" or word == "improved") and 1 or 0)
    end
    assert.is_true(alarms <= 2)
  end)

  it("widens its intervals and raises its p for the number of cases", function()
    local one, many =
      simulate { luck = 0.05, slowdown = 0.03 },
      simulate { luck = 0.05, slowdown = 0.03, cases = 50 }
    assert.near(50 * one.p, many.p, 1e-12)
    assert.is_true(many.low < one.low and many.high > one.high)
  end)

  it("never calls rare stalls unchanged", function()
    local frequent = simulate { stall_every = 2000 }
    assert.same({ "regressed", "proven" }, { frequent.verdict, frequent.stalls })
    local rare = simulate { stall_every = 20000 }
    assert.same({ "inconclusive", "suspected" }, { rare.verdict, rare.stalls })
  end)

  it("takes longer for a slow body, to get the launches that the test needs", function()
    local result, spent = simulate { cost = 2e8, slowdown = 0.1 }
    assert.same({ "regressed", 10 }, { result.verdict, result.launches })
    assert.is_true(spent > 1e9)
    assert.same(
      { "inconclusive", 3 },
      { simulate({ launches = 3, slowdown = 0.1 }).verdict, simulate({ launches = 3 }).launches }
    )
  end)

  it("compares counters that can be zero", function()
    local result = simulate { metric = { 0, 2 } }
    assert.same({ "regressed", 0, 2 }, { result.verdict, result.old, result.new })
    assert.is_nil(result.change)
    assert.equal("unchanged", simulate({ metric = { 0, 0 } }).verdict)
    assert.equal(-1, simulate({ metric = { 3, 0 } }).change)
  end)
end)
