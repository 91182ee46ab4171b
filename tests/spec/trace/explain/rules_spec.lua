local cli = require "tests.support.cli"
local game = require "benchlab.trace.simulate.game"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local US, MS = traces.US, traces.MS

local function analyse(path, ...)
  return cli.json { "trace", "analyze", path, "--no-presentmon", "-s", "explain", ... }
end

-- The explanation of the one slow frame in a steady game.
local function explain(stalls, ...)
  local path = traces.game {
    frames = 21,
    jitter = 0,
    etl = { cpus = 3 },
    stalls = function(frame)
      return frame == 11 and stalls or nil
    end,
  }
  return analyse(path, "--explain", "1", ...).explain[1]
end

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

describe("a user's rules", function()
  local HEAD = 'local rules = require "benchlab.rules"\n'

  it("add, change and remove", function()
    local path = scratch.file("mine.lua", HEAD .. [[
      rules.remove "shader_compile"
      rules.change "sleep" { limits = { share = 2 } }
      rules.add "mine" {
        before = "cpu_bound", needs = { "samples" }, limits = { share = 0.3 },
        test = function(frame, limit)
          local hits = frame.samples:where "module == 'd3dcompiler_47.dll'"
          if #hits > limit.share * #frame.samples then
            return { says = "found", evidence = hits:group("module", "n = count()") }
          end
        end,
      }]])
    local report = analyse(traces.demo(), "--rules", path, "--explain", "10")
    assert.same(
      { "mine", "found", "d3dcompiler_47.dll" },
      { report.explain[1].cause, report.explain[1].says, report.explain[1].evidence[1].module }
    )
    assert.equal("waiting", report.explain[9].cause)
    local listed = cli.ok { "rules", "--rules", path }
    assert.matches(
      "\nmine +share = 0.3 +samples +" .. path:gsub("%p", "%%%0") .. ":4\ncpu_bound ",
      listed
    )
    assert.matches(
      "\nsleep +share = 2 .*scripts/causes/sleep.lua:%d+, changed at [^\n]*mine.lua:3",
      listed
    )
  end)

  it("lead over later ones when they are put in front, or measure no share", function()
    local function cause_with(code)
      return explain(
        { { "storm", 20 * MS }, { "preempt", 80 * MS } },
        "--rules",
        scratch.file("r.lua", HEAD .. code)
      ).cause
    end
    local always =
      'rules.add "mine" { %s test = function() return { says = "", evidence = {} } end }'
    assert.equal("contention", cause_with "")
    assert.equal("drivers", cause_with 'rules.change "drivers" { before = "contention" }')
    assert.equal("mine", cause_with(always:format 'after = "stopped",'))
    assert.equal("contention", cause_with(always:format ""))
    assert.equal(
      "contention",
      cause_with [[
      rules.add "mine" { before = "stopped", test = function(frame)
        return frame:claim(0, function(part) return part.state == "interrupt" end)
          and { says = "", evidence = {} }
      end }]]
    )
  end)

  it("see a stop that is clipped to the frame", function()
    local path = scratch.file("r.lua", HEAD .. [[
      rules.add "mine" { before = "stopped", test = function(frame)
        local last, wrong = frame.states:value "max(stop), count(stop ~= ts + dur)"
        return { says = ("%d %d"):format(frame.ts + frame.dur - last, wrong), evidence = {} }
      end }]])
    assert.equal("0 0", explain({ { "sleep", 50 * MS } }, "--rules", path).says)
  end)

  it("come from the configuration folder, never from the current one or the trace's", function()
    local removal = HEAD .. 'rules.remove "shader_compile"'
    local here = scratch.folder {
      ["rules.lua"] = removal,
      ["game.etl"] = require("benchlab.system.files").read(traces.demo()),
    }
    assert.equal(
      "shader_compile",
      cli.json { "trace", "analyze", "game.etl", cwd = here }.explain[1].cause
    )
    local env = { XDG_CONFIG_HOME = scratch.folder { ["benchlab/rules.lua"] = removal } }
    assert.equal(
      "cpu_bound",
      cli.json { "trace", "analyze", traces.demo(), env = env }.explain[1].cause
    )
  end)

  it("can be a whole copy of the shipped file", function()
    local path = scratch.file "rules.lua"
    cli.ok { "init", "rules", "-o", path }
    assert.same(analyse(traces.demo()), analyse(traces.demo(), "--rules", path))
  end)

  it("can be a changed copy of one cause, which keeps its place in the order", function()
    local copied = cli.ok { "init", "causes/shader_compile", "-o", "-" }
    local changed = copied:gsub("compiling shaders in", "building pipelines in")
    local path = scratch.file("shader_compile.lua", changed)
    local env =
      { XDG_CONFIG_HOME = scratch.folder { ["benchlab/causes/shader_compile.lua"] = changed } }
    for _, report in ipairs {
      analyse(traces.demo(), "--rules", path),
      cli.json { "trace", "analyze", traces.demo(), env = env },
    } do
      assert.matches("building pipelines in", report.explain[1].says)
    end
    local function order(...)
      return (cli.ok({ "rules", ... }):match "^(.-)\n\n":gsub(" [^\n]*", ""))
    end
    assert.equal(order(), order("--rules", path))
  end)

  it("are refused at their line when they name what is not there", function()
    for code, message in pairs {
      ['rules.change "driver" {}'] = "unknown rule 'driver' (did you mean 'drivers'?)",
      ['rules.change "drivers" { limits = { shar = 1 } }'] = "unknown limit 'shar' (did you mean 'share'?)",
      ['rules.add "sleep" { test = print }'] = "there is already a rule 'sleep': use rules.change",
      ['rules.add "x" { test = print, needs = { "sample" } }'] = "unknown table 'sample' (did you mean 'samples'?)",
      ['rules.add "x" { test = print, befor = "sleep" }'] = "unknown field 'befor' (did you mean 'before'?)",
      ['rules.include { "driver" }'] = "unknown cause 'driver' (did you mean 'drivers'?)",
      ["rules.set { neighbors = 3 }"] = "unknown setting 'neighbors' (did you mean 'neighbours'?)",
    } do
      local path = scratch.file("r.lua", HEAD .. code)
      assert.equal(path .. ":2: " .. message, cli.refusal { "rules", "--rules", path })
    end
  end)

  it("are named with their line when they raise, and the report still prints", function()
    local path = scratch.file(
      "r.lua",
      HEAD
        .. 'rules.add "bad" { before = "hard_faults", test = function(frame)\nreturn frame.sampels end }'
    )
    local result = cli.run { "trace", "analyze", traces.demo(), "--rules", path }
    assert.equal(2, result.status)
    assert.matches(
      "^benchlab: rule 'bad' [^\n]*r.lua:3: unknown field 'sampels' %(did you mean 'samples'%?%)\n$",
      result.err
    )
    assert.matches("shader_compile.*DPCs and ISRs", result.out)
  end)
end)
