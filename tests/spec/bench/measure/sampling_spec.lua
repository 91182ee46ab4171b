-- The engine on a fake clock, which only the hooks advance.

local bench = require "benchlab.core.bench"
local counters = require "benchlab.bench.machine.counters"
local noise = require "benchlab.bench.machine.noise"
local passes = require "benchlab.bench.measure.passes"
local reliability = require "benchlab.bench.measure.reliability"

local now = 0

local function clock()
  return now
end

local function taking(ns)
  return function()
    now = now + ns
  end
end

local function measure(benchmark, changes)
  local request = {
    samples = 50,
    sample_time = 1e7,
    warmup = 2e8,
    max_time = 5e9,
    seed = 1,
    counters = {},
    clock = clock,
  }
  for name, value in pairs(changes or {}) do
    request[name] = value
  end
  local case = {
    name = "a",
    params = {},
    kind = "lua",
    run = benchmark.run,
    benchmark = benchmark,
    suite = { defaults = {} },
  }
  return passes.measure(case, request)
end

describe("calibration", function()
  local function calibrate(cost_of, warmup_ns)
    local sampler, sizes = bench.case({}, 0, clock), {}
    sampler:bind(function(n)
      sizes[#sizes + 1] = n
      now = now + cost_of(n, #sizes)
    end)
    return sampler:calibrate(warmup_ns, 1e7), sizes
  end

  it("doubles the batch to a few milliseconds, then scales it to the sample time", function()
    local began = now
    local n, sizes = calibrate(function(n)
      return n * 100000
    end, 2e7)
    assert.same({ 1, 2, 4, 8, 16, 32, 32, 32, 32, 32, 32 }, sizes)
    assert.equal(100, n)
    assert.is_true(now - began >= 2e7)
  end)

  it("is not misled by a slow first call", function()
    assert.equal(10000, (calibrate(function(n, call)
      return n * 1000 + (call == 1 and 5e6 or 0)
    end, 0)))
  end)

  it("ends for a body that ignores n", function()
    assert.equal(1 << 36, (calibrate(function()
      return 5
    end, 0)))
  end)
end)

describe("sampling", function()
  it("gives each batch's time over its calls", function()
    local measured = measure { run = taking(1e5) }
    assert.same({ 100, 50, 1e5 }, { measured.batch, #measured.samples_ns, measured.samples_ns[50] })
  end)

  it("stops a slow case at the time limit, but keeps ten samples", function()
    assert.equal(25, #measure({ run = taking(2e8) }).samples_ns)
    assert.equal(10, #measure({ run = taking(2e9) }).samples_ns)
  end)

  it("leaves reset out, and times one operation at a time", function()
    local measured = measure({ run = taking(700), reset = taking(1e6) }, { warmup = 0 })
    assert.same({ 1, 700 }, { measured.batch, measured.samples_ns[1] })
  end)

  it("leaves a suspension out of the time and the counters, but not out of the limit", function()
    local calls, began = 0, now
    local function work(ns)
      now, calls = now + ns, calls + 1
    end
    local measured = measure {
      run = function()
        work(3)
        bench.suspend(bench.suspend, work, 1e6)
      end,
      counters = {
        calls = function()
          return calls
        end,
      },
    }
    assert.same(
      { 3, 1, 1 },
      { measured.samples_ns[1], measured.counted.calls.samples[1], measured.suspensions }
    )
    assert.is_true(now - began < 8e8)
  end)

  it("runs teardown after an error, and raises the first one", function()
    local torn_down
    local function teardown()
      torn_down = true
      error "second"
    end
    assert.error_matches(function()
      measure {
        run = function()
          error "first"
        end,
        teardown = teardown,
      }
    end, "first")
    assert.is_true(torn_down)
  end)
end)

describe("perf events", function()
  it("that do not fit together get passes of their own", function()
    local groups, refused = counters.group({ "a", "b", "bad", "c" }, function(...)
      if table.concat({ ... }):find "bad" then return nil, "refused" end
      return select("#", ...) <= 2 and { close = function() end } or nil
    end)
    assert.same({ { "a", "b" }, { "c" } }, { groups[1].names, groups[2].names })
    assert.same({ bad = "refused" }, refused)
  end)

  it("give IPC when both of its parts were counted", function()
    local measured = measure { run = taking(1e6) }
    measured.counted =
      { cycles = { batch = 1, samples = { 4 } }, instructions = { batch = 1, samples = { 10 } } }
    local case = { name = "a", params = {}, benchmark = {} }
    local environment = { timer_overhead_ns = 20, timer_resolution_ns = 1 }
    assert.equal(
      2.5,
      require("benchlab.bench.measure.result").of(case, measured, "keep", environment).counters.ipc
    )
  end)
end)

describe("a reliability grade", function()
  local function graded(sample, extra)
    local evidence = extra or {}
    evidence.samples_ns, evidence.batch, evidence.kind = {}, evidence.batch or 1e5, "native"
    evidence.environment =
      { timer_overhead_ns = 20, timer_resolution_ns = 1, governor = evidence.governor }
    for i = 1, evidence.count or 50 do
      evidence.samples_ns[i] = sample(i) + i * 7 % 5 / 100
    end
    local result, names = reliability.grade(evidence), {}
    for i, reason in ipairs(result.reasons) do
      names[i] = reason.name
    end
    return result.grade .. " " .. table.concat(names, " ")
  end

  local function steady()
    return 100
  end

  it("names what is wrong with the samples", function()
    assert.equal("good ", graded(steady))
    assert.equal("poor spread", graded(steady, { count = 1 }))
    assert.equal(
      "poor spread",
      graded(function(i)
        return 100 + i * 17 % 50
      end)
    )
    assert.equal(
      "fair drift",
      graded(function(i)
        return 100 + i / 7
      end)
    )
    assert.equal(
      "fair modes",
      graded(function(i)
        return 100 + i % 2 * 4
      end)
    )
  end)

  it("names what is wrong with the circumstances", function()
    assert.equal("poor preempted", graded(steady, { preempted = 0.3 }))
    assert.equal("poor empty", graded(steady, { overhead_ns = 90 }))
    assert.equal("fair scaling", graded(steady, { governor = "powersave" }))
    assert.equal("poor clock", graded(steady, { has_reset = true }))
    assert.equal("fair suspending", graded(steady, { suspensions = 1 }))
  end)
end)

describe("noise", function()
  it("is binned by 0.1%, then 1%, then 10%", function()
    local filled = {}
    for _, bin in ipairs(noise.histogram { 0, 0.05, 0.95, 1, 19.9, 20, 29, 450 }) do
      if bin.count > 0 then
        filled[#filled + 1] = ("%g-%g:%d"):format(bin.from_percent, bin.to_percent, bin.count)
      end
    end
    assert.equal("0-0.1:2 0.9-1:1 1-2:1 19-20:1 20-30:2 450-460:1", table.concat(filled, " "))
  end)

  it("is measured from the fastest run", function()
    local report =
      noise.summarize({ { time_ns = 110 }, { time_ns = 100 }, { time_ns = 150 } }, 1000)
    assert.near(10, report.percent_slower.p50, 1e-9)
    assert.near(50, report.percent_slower.p100, 1e-9)
    assert.same({ time_ns = 100, per_second = 1e10 }, report.fastest)
    assert.equal(120, report.mean.time_ns)
  end)
end)
