local explanations = require "tests.support.explanations"
local game = require "benchlab.trace.simulate.game"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local US, MS = traces.US, traces.MS
local analyse, explain = explanations.analyse, explanations.explain

local function matches(found, cause)
  for _, other in ipairs(found.also) do
    if other.cause == cause then return true end
  end
  return found.cause == cause
end

describe("a shipped rule", function()
  -- The rest of a 100 ms excess is of kinds that this rule does not look at.
  for _, case in ipairs {
    { "hard_faults", "fault" },
    { "disk_io", "read" },
    { "contention", "preempt" },
    { "drivers", "storm" },
    { "shader_compile", "compile" },
    { "cpu_bound", "spin" },
    { "blocked", "spin", on = "worker" },
    { "sleep", "sleep" },
  } do
    it(
      case[1] .. " leads with the larger share, is listed with the smaller, and needs a tenth",
      function()
        local function with(share)
          return explain { { case[2], share * MS, on = case.on }, { "call", (100 - share) * MS } }
        end
        local larger, smaller = with(53), with(39)
        assert.same({ case[1], "waiting" }, { larger.cause, larger.also[1].cause })
        assert.same({ "waiting", case[1] }, { smaller.cause, smaller.also[1].cause })
        assert.near(0.61, smaller.share, 0.015)
        assert.near(0.39, smaller.also[1].share, 0.015)
        assert.same({}, with(8).also)
      end
    )
  end

  it("counts no time twice", function()
    local found = explain { { "compile", 39 * MS }, { "spin", 61 * MS } }
    assert.same(
      { "cpu_bound", "demo-game.exe", "shader_compile" },
      { found.cause, found.culprit, found.also[1].cause }
    )
    assert.near(1, found.share + found.also[1].share, 0.01)
  end)

  it("leads only with 30% of the excess", function()
    local found = explain {
      { "call", 28 * MS },
      { "spin", 26 * MS },
      { "preempt", 24 * MS },
      { "sleep", 22 * MS },
    }
    assert.same({ "unexplained", 4, "waiting" }, { found.cause, #found.also, found.also[1].cause })
  end)

  it("gpu_bound claims as much of the waits as the GPU took", function()
    local found = explain { { "gpu", 70 * MS }, { "call", 30 * MS } }
    assert.same({ "gpu_bound", "waiting" }, { found.cause, found.also[1].cause })
    assert.near(0.7, found.share, 0.02)
    assert.equal("waiting", explain { { "gpu", 30 * MS }, { "call", 70 * MS } }.cause)
  end)

  it("finds what made a frame miss a refresh", function()
    for kind, cause in pairs {
      spin = "cpu_bound",
      fault = "hard_faults",
      preempt = "contention",
      storm = "drivers",
      sleep = "sleep",
    } do
      local path = traces.game {
        frames = 21,
        stalls = function(frame)
          return {
            { "spin", 5 * MS },
            frame == 11 and { kind, 5 * MS } or { "spin", 0 },
            { "vsync", 16667 * US },
          }
        end,
      }
      local found = analyse(path, "--explain", "1").explain[1]
      assert.near(33.3 * MS, found.dur_ns, MS)
      assert.equal(cause, found.cause)
    end
  end)

  it("does not blame a read that the thread did not wait for", function()
    for _, dur in ipairs { 20 * MS, 38 * MS, 60 * MS } do
      assert.equal("waiting", explain { { "prefetch", dur }, { "call", 40 * MS } }.cause)
    end
  end)

  it("adds up the threads of a pool", function()
    local found = explain {
      { "compile", 30 * MS, on = "worker" },
      { "compile", 25 * MS, on = "sibling" },
      { "call", 45 * MS },
    }
    assert.same({ "shader_compile", { "Physics" } }, { found.cause, found.via })
    assert.matches("thread Physics, among others,", found.says)
  end)

  it("names the busiest of the threads that were waited for", function()
    local found = explain { { "spin", 9 * MS, on = "worker" }, { "spin", 20 * MS, on = "sibling" } }
    assert.same({ "blocked", "Streaming" }, { found.cause, found.culprit })
  end)

  it("keeps its baseline in a window that holds only the slow frame", function()
    local whole = analyse(traces.demo()).explain[1]
    local from = whole.ts_ns / 1e9
    assert.same({ whole }, analyse(traces.demo(), "--from", from, "--to", from + 0.001).explain)
  end)

  it("passes over a frame whose present names no thread", function()
    local path = traces.file(function(w)
      w:switch(0, 0, 0, 9, traces.RUNNING, 0)
      for _, ms in ipairs { 1, 2, 3, 4, 30 } do
        local caller = { pid = 8, tid = ms == 30 and 0xFFFFFFFF or 9 }
        w:event(0, ms * MS, "dxgi", 42, caller, w:pack("PI4", 7, 0))
      end
      w:switch(0, 31 * MS, 9, 0, traces.WAITING, traces.DELAY)
    end)
    local report = analyse(path)
    assert.same({ {}, "unexplained" }, { report.explain, report.hitches[1].cause })
  end)

  it("needs half a millisecond of excess", function()
    local keen = scratch.file(
      "r.lua",
      'require("benchlab.rules").set { hitch_factor = 1.01, hitch_excess = 0 }'
    )
    assert.equal("cpu_bound", explain({ { "spin", 520 * US } }, "--rules", keen).cause)
    assert.equal("unexplained", explain({ { "spin", 480 * US } }, "--rules", keen).cause)
  end)

  it("does not let one long DPC explain a long sleep", function()
    local found = explain { { "storm", 1200 * US }, { "sleep", 30 * MS } }
    assert.same({ "sleep", 1200 * US }, { found.cause, found.interrupt_ns })
  end)

  it("finds a cause at the end of a chain of waits", function()
    for kind, cause in pairs {
      fault = "hard_faults",
      read = "disk_io",
      preempt = "contention",
      compile = "shader_compile",
      spin = "blocked",
    } do
      local found = explain { { kind, 30 * MS, on = "loader" } }
      assert.same({ cause, { "Physics", "Streaming" } }, { found.cause, found.via })
    end
  end)

  it("judges the excess, not what every frame does", function()
    local path = traces.game {
      frames = 21,
      stalls = function(frame)
        return {
          { "read", 9 * MS },
          { "spin", 12 * MS, on = "worker" },
          frame == 11 and { "sleep", 15 * MS } or nil,
        }
      end,
    }
    local found = analyse(path, "--explain", "1").explain[1]
    assert.same({ "sleep", {} }, { found.cause, found.also })
  end)

  it("gives every stall of other games its cause, with parts that add up", function()
    for seed, etl in ipairs {
      { frequency = 2143632, cpus = 4 },
      { pointer = 4, clock = 3, frequency = 3100000000 },
    } do
      local path = traces.game {
        frames = 300,
        stalls = game.touring(30),
        seed = seed,
        jitter = 2 * MS,
        etl = etl,
      }
      local report = analyse(path, "--explain", "10")
      table.sort(report.explain, function(a, b)
        return a.ts_ns < b.ts_ns
      end)
      for i, stall in ipairs(game.TOUR) do
        local found = report.explain[i]
        assert.same(
          { stall.cause, stall.culprit },
          { found.cause, type(found.culprit) == "string" and found.culprit or nil }
        )
        assert.equal(
          found.dur_ns,
          found.running_ns + found.ready_ns + found.waiting_ns + found.interrupt_ns
        )
      end
      assert.equal(#game.TOUR, #report.stutters)
    end
  end)

  it("reports a fixed period, and only a fixed one", function()
    local function period(is_slow)
      local path = traces.game {
        frames = 300,
        etl = { cpus = 3 },
        stalls = function(frame)
          return is_slow(frame) and { { "preempt", 20 * MS } } or nil
        end,
      }
      return analyse(path).stutters[1].period_ns
    end
    assert.near(
      50 * 8.2 * MS + 20 * MS,
      period(function(frame)
        return frame % 50 == 0
      end),
      5 * MS
    )
    assert.is_not_number(period(function(frame)
      return math.sqrt(frame) % 3 == 0
    end))
    assert.is_not_number(period(function(frame)
      return frame > 100 and frame < 120
    end))
  end)
end)

describe("a classic rule", function()
  -- A frame of 100 ms, of which a steady one has about 4 running and 4 waiting, and 3 on the GPU.
  for _, case in ipairs {
    { "hard_faults", "fault", 25, "spin" },
    { "contention", "preempt", 25, "spin" },
    { "drivers", "storm", 20, "spin" },
    { "cpu_bound", "spin", 56, "call" },
    { "gpu_bound", "gpu", 72, "spin" },
    { "waiting", "call", 46, "spin" },
  } do
    it(case[1] .. " judges the whole frame", function()
      for offset, expected in pairs { [600 * US] = true, [-600 * US] = false } do
        local time = case[3] * MS + offset
        local found =
          explain({ { case[2], time }, { case[4], 92 * MS - time } }, "--rules", "classic")
        assert.equal(expected, matches(found, case[1]), found.says)
      end
    end)
  end

  it("drivers also takes one call over 1 ms", function()
    for dur, expected in pairs { [1010 * US] = true, [990 * US] = false } do
      assert.equal(
        expected,
        matches(explain({ { "dpc", dur }, { "sleep", 30 * MS } }, "--rules", "classic"), "drivers")
      )
    end
  end)
end)
