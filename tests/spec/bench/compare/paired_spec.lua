-- The paired comparison on a fake clock, with simulated workers on a simulated noisy machine.

local launches = require "tests.support.launches"
local verdict = require "benchlab.bench.compare.verdict"

local compare, stalling, warming = launches.compare, launches.stalling, launches.warming

local function assert_result(word, change, result)
  assert.equal(word, result.verdict, result.said)
  assert.near(change, result.change, 0.004 + math.abs(change) / 20)
end

describe("a paired comparison", function()
  it("finds 2% on a machine whose speed wanders, and stops early", function()
    local result = compare { {}, { cost = 1020 } }
    assert_result("regressed", 0.02, result)
    assert.is_true(result.low < 0.0205 and result.high > 0.0195 and result.low > 0.018)
    assert.is_true(result.seconds < 3)
    assert.same({ "", result.launches }, { result.said, result.pinned })
    assert_result("improved", -0.02, compare { {}, { cost = 980 } })
  end)

  it("goes on while it is undecided, up to its limit", function()
    local clear, close = compare { {}, { cost = 1002 } }, compare { {}, {}, bias = 0.03 }
    assert.same({ "unchanged", "unchanged" }, { clear.verdict, close.verdict })
    assert.is_true(close.launches > 2 * clear.launches)
    local too_noisy = compare { {}, {}, bias = 0.4, limit_ns = 5e9 }
    assert.equal("inconclusive", too_noisy.verdict)
    assert.near(5, too_noisy.seconds, 0.1)
    assert.is_true(too_noisy.settle_ns > 10e9)
  end)

  it("does not say unchanged when the interval leaves the threshold on either side", function()
    for _, found in ipairs { { low = -0.02, high = 0.001 }, { low = -0.001, high = 0.02 } } do
      found.change, found.p = 0, 0.5
      assert.equal("inconclusive", verdict.paired(found, 0.005, 0.01))
    end
  end)

  it("keeps to its rate of false alarms, however often it looks", function()
    local alarms, side = 0, { cost = 5e6 }
    for seed = 1, 200 do
      local scenario = { side, side, bias = 0.1, threshold = 0.001, alpha = 0.1, seed = seed }
      scenario.limit_ns = 8e9
      local word = compare(scenario).verdict
      alarms = alarms + ((word == "regressed" or word == "improved") and 1 or 0)
    end
    assert.is_true(alarms <= 20, alarms)
  end)

  it("raises its p for the number of cases", function()
    local function among(cases)
      return compare { {}, { cost = 1030 }, bias = 0.03, launches = 30, cases = cases }
    end
    assert.near(50 * among(1).p, among(50).p, 1e-12)
  end)

  it("takes longer for a slow body, to get the launches that the test needs", function()
    local result = compare { { cost = 30e9 }, { cost = 33e9 } }
    assert_result("regressed", 0.1, result)
    assert.equal(10, result.launches)
    assert.is_true(result.seconds < 13 * 63)
  end)

  it("leaves neither side with cold caches after a long warm-up", function()
    for _, limit_ns in ipairs { 20e9, 1e8 } do
      local scenario =
        { {}, { cost = 1030 }, refill_ns = 50e6, warmup_ns = 200e6, limit_ns = limit_ns }
      local result = compare(scenario)
      assert.equal("regressed", result.verdict)
      assert.is_true(result.low > 0.01 and result.high < 0.04)
    end
  end)

  it("makes exactly the launches that it is asked for", function()
    local few = compare { {}, { cost = 1100 }, launches = 3 }
    assert.same({ "inconclusive", 3 }, { few.verdict, few.launches })
    assert.equal(40, compare({ {}, { cost = 1100 }, launches = 40 }).launches)
  end)

  it("compares counters that can be zero", function()
    local result = compare { { metric = 0 }, { metric = 2 }, metric = "allocs" }
    assert.same({ "regressed", 0, 2 }, { result.verdict, result.old, result.new })
    assert.is_nil(result.change)
    assert.equal("unchanged", compare({ {}, {}, metric = "allocs" }).verdict)
    assert.equal(-1, compare({ { metric = 3 }, {}, metric = "allocs" }).change)
  end)
end)

describe("the steady state", function()
  it("is what is measured, and a start that disagrees is said", function()
    local result = compare { {}, { costs = warming(900, 100000, 5000) } }
    assert_result("regressed", 4, result)
    assert.matches("^cold and warm disagree.* %-10%.", result.said)
    assert_result("unchanged", 0, compare { { costs = warming(3000, 50000, 1000) }, {} })
  end)

  it("comes after the suite's warm-up", function()
    local late = { costs = warming(1000, 1e6, 2000) }
    assert_result("regressed", 1, compare { {}, late, warmup_ns = 1.1e9 })
  end)

  it("is said to be lacking when the change keeps moving", function()
    local function growing(done, n)
      return n * 1000 * (0.8 + done / 2e7)
    end
    local result = compare { {}, { costs = growing } }
    assert.equal("inconclusive", result.verdict)
    assert.matches("no steady state.* still rising", result.said)
  end)

  it("is said to be lacking when both sides keep slowing", function()
    local function growing(factor)
      return function(done, n)
        return n * factor * (100 + done / 100)
      end
    end
    local result = compare { { costs = growing(1) }, { costs = growing(1.5) } }
    assert_result("regressed", 0.5, result)
    assert.matches("no steady state: the time of an operation kept changing", result.said)
  end)
end)

describe("a stall", function()
  it("that one side has again and again counts in its mean", function()
    for _, every in ipairs { 2000, 50000 } do
      local result = compare { {}, { costs = stalling(1000, every, 0.3) } }
      assert_result("regressed", 0.3, result)
      assert.equal("proven", result.stalls)
      assert.matches("the new side loses more time to stalls", result.said)
    end
    assert_result("improved", 1 / 1.3 - 1, compare { { costs = stalling(1000, 50000, 0.3) }, {} })
  end)

  it("counts in code that waits, or has threads, too", function()
    for _, how in ipairs { "waits", "helper" } do
      local old, new = { cost = 1e6 }, { costs = stalling(0.96e6, 300, 0.1) }
      old[how], new[how] = 0.9, 0.9
      local result = compare { old, new }
      assert.same({ "regressed", "proven" }, { result.verdict, result.stalls })
      assert.near(0.056, result.change, 0.02)
    end
  end)

  it("is no stall when both sides have operations of uneven cost", function()
    local function alternating(cheap, dear)
      return { costs = stalling(cheap, 2, (dear - cheap) / cheap / 2) }
    end
    local result = compare { alternating(1e5, 1e6), alternating(0.7e5, 1.1e6) }
    assert.equal("regressed", result.verdict, result.said)
    assert.near(0.064, result.change, 0.015)
  end)

  it("is waited for, though smaller ones are far more common", function()
    local large, small = stalling(1000, 100000, 0.2), stalling(1000, 1000, 0.03)
    local function both(done, n)
      return large(done, n) + small(done, n) - 1000 * n
    end
    assert_result("regressed", 0.23, compare { {}, { costs = both } })
  end)

  it("that is too rare to measure is never called unchanged", function()
    local result = compare { {}, { costs = stalling(1000, 600000, 1) }, limit_ns = 8e9 }
    assert.same({ "inconclusive", "suspected" }, { result.verdict, result.stalls })
  end)

  it("of the machine's counts for neither side", function()
    for seed = 1, 5 do
      local result = compare { {}, {}, load = 1, seed = seed }
      assert_result("unchanged", 0, result)
      assert.is_nil(result.stalls)
    end
  end)
end)

describe("time off the CPU", function()
  it("is the code's when it waits", function()
    local result = compare { { cost = 1e5 }, { cost = 1.3e5, waits = 0.99 } }
    assert_result("regressed", 0.3, result)
    local both = compare { { cost = 1e6, waits = 0.5 }, { cost = 1.1e6, waits = 0.9 }, load = 1 }
    assert_result("regressed", 0.1, both)
    assert.same({ "wall", "waiting" }, { result.timing, both.timing })
  end)

  it("is the code's when it hands work to a thread, which is then not pinned", function()
    local result = compare { { cost = 1e6 }, { cost = 1.3e6, helper = 0.95 } }
    assert_result("regressed", 0.3, result)
    assert.equal(0, result.pinned)
    assert.matches("threads or child processes", result.said)
  end)

  it("gives no verdict on a busy machine, which slows unlike sides unequally", function()
    local result = compare { { cost = 30e6 }, { cost = 31e6, helper = 0.99 }, load = 1 }
    assert.equal("inconclusive", result.verdict)
    assert.matches("the machine was busy.* try a quiet one", result.said)
  end)
end)
