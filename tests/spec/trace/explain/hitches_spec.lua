-- Which frames are hitches, what is set apart, and how reports and the prompt show them.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local game = require "benchlab.trace.simulate.game"
local linux_game = require "tests.support.linux_game"
local pace = require "benchlab.trace.frames.pace"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local MS = 1000

-- Frame times in milliseconds, from runs of { count, time, noise }. A run may be a function of its
-- frames' numbers in place of a time.
local function times_of(runs)
  local times = {}
  math.randomseed(12)
  for _, run in ipairs(runs) do
    for number = 1, run[1] do
      local time = type(run[2]) == "function" and run[2](number) or run[2]
      times[#times + 1] = time * (1 + (run[3] or 0.05) * (2 * math.random() - 1))
    end
  end
  return times
end

-- The numbers of the hitches, and the scenes as "kind frames".
local function judge(runs)
  local rows, ts = {}, 0
  for number, time in ipairs(times_of(runs)) do
    rows[number] = { ts = ts, dur = math.floor(time * 1e6), number = number }
    ts = ts + rows[number].dur
  end
  local paced = pace.with_limits(bl.table(rows))
  return pace.hitches(paced):values "number",
    table.concat(traces.lines(pace.scenes(paced), "kind, frames"), ", ")
end

describe("a hitch", function()
  it("is slow against its own scene, whichever scene has most frames", function()
    for _, menu in ipairs { 1, 4, 33.3 } do
      local count = 3000 // menu // 1 | 0
      local hitches, scenes = judge { { count, menu }, { 200, 15 }, { 1, 26 }, { 200, 15 } }
      assert.same({ { count + 201 }, ("play %d, play 401"):format(count) }, { hitches, scenes })
    end
  end)

  it("may be a missed refresh, however often that comes", function()
    for _, every in ipairs { 6, 10, 100 } do
      local hitches, scenes = judge {
        {
          600,
          function(number)
            return number % every == 3 and 33.2 or 16.7
          end,
          0.01,
        },
      }
      assert.same({ 600 // every, "play 600" }, { #hitches, scenes })
    end
  end)

  it("may be one of a short run of slow frames", function()
    local hitches, scenes = judge { { 300, 8 }, { 20, 28 }, { 300, 8 } }
    assert.same({ 20, "play 620" }, { #hitches, scenes })
  end)

  it("is not a slow drift, a change of pace, or the long frame that makes the change", function()
    local function drift(number)
      return 8 + number / 100
    end
    assert.same({}, (judge { { 3000, drift } }))
    assert.same(
      { {}, "play 300, play 200, play 300" },
      { judge { { 300, 8 }, { 200, 13 }, { 300, 8 } } }
    )
    assert.same(
      { {}, "play 500, loading 1, play 200" },
      { judge { { 500, 4 }, { 1, 700 }, { 200, 16 } } }
    )
  end)

  it("still is one where the pace changes only a little just then", function()
    assert.same({ 201 }, (judge { { 200, 15 }, { 1, 90 }, { 300, 10 } }))
  end)

  it("is not a frame that is too short to feel", function()
    assert.same(
      { 4002 },
      (judge { { 2000, 0.5 }, { 1, 1.7 }, { 2000, 0.5 }, { 1, 3 }, { 2000, 0.5 } })
    )
  end)

  it("must stand out where frames are uneven all the time", function()
    local function shared(number)
      return number % 5 < 2 and 9 or 5
    end
    assert.same({ 501 }, (judge { { 500, shared }, { 1, 16 }, { 500, shared } }))
  end)

  it("is not a frame of a loading screen, a pause or the start", function()
    local function loading(number)
      return number % 3 == 0 and 16 or 150 + 40 * (number % 7)
    end
    assert.same({ { 203 }, "loading 2, play 401, loading 20, play 200, pause 1, play 200" }, {
      judge {
        { 2, 900 },
        { 200, 16 },
        { 1, 300 },
        { 200, 16 },
        { 20, loading },
        { 200, 16 },
        { 1, 20000 },
        { 200, 16 },
      },
    })
  end)

  it("may be one of many long frames, as long as the game plays between them", function()
    local function storm(number)
      return number % 11 == 0 and 150 or 16
    end
    local hitches, scenes = judge { { 200, 16 }, { 330, storm }, { 200, 16 } }
    assert.same({ 30, "play 730" }, { #hitches, scenes })
  end)

  it("may be in a long stretch of slow but even play", function()
    assert.same(
      { { 1241 }, "play 1200, play 81" },
      { judge { { 1200, 16 }, { 40, 125 }, { 1, 400 }, { 40, 125 } } }
    )
  end)

  it("is not judged against frames that each take many seconds, however even", function()
    assert.same({ {}, "play 400, pause 18" }, { judge { { 400, 25 }, { 18, 40000 } } })
  end)

  it("may be a freeze in play, or be in a game that is slow throughout", function()
    assert.same({ { 201 }, "play 401" }, { judge { { 200, 16 }, { 1, 2500 }, { 200, 16 } } })
    assert.same({ { 51 }, "play 101" }, { judge { { 50, 150 }, { 1, 400 }, { 50, 150 } } })
  end)
end)

describe("a report", function()
  local function steady(g, frames, time)
    for _ = 1, frames do
      g:present()
      g:run(g.render, time or 10 * MS)
    end
  end

  it("keeps loading out of the list and the verdict, and says so", function()
    local report = linux_game.report(function(g)
      steady(g, 120)
      g:wait(g.render, "sleep", 15 * MS)
      steady(g, 120)
      for _ = 1, 8 do
        g:present()
        g:transfer(g.render, "R", nil, 300 * MS)
      end
      steady(g, 120)
      g:present()
    end)
    assert.same(
      { 1, "sleep", 1 },
      { #report.explain, report.explain[1].cause, report.frames[1].hitches }
    )
    assert.same({ 9, "loading" }, { report.frames[1].stutters, report.frames[1].scenes[2].kind })
    assert.matches(
      "was sleep%. Set apart .* loading of 2.40 s at 2.4 s %(its longest frame: disk_io%)",
      report.verdict
    )
  end)

  it("explains a freeze that lasts to the end", function()
    local report = linux_game.report(function(g)
      steady(g, 50)
      g:present()
      g:run(g.render, 1500 * MS, "libai.so")
    end)
    local found = report.explain[1]
    assert.same(
      { true, "cpu_bound", "libai.so", 1 },
      { found.open, found.cause, found.culprit, report.frames[1].hitches }
    )
    assert.near(1500e6, found.dur_ns, 1e6)
    assert.matches("never ended.*the end of the capture", report.verdict)
  end)

  it(
    "does not take a wait that the capture cuts off for a timeout, after loading either",
    function()
      local found = linux_game.explain(function(g)
        g:address(g.render, "ntdll.so")
        steady(g, 150)
        g:wait(g.render, "sleep", 10)
        steady(g, 8, 300 * MS)
        g:present()
        g:block(g.render, "futex")
        g:pass(3000 * MS)
      end)
      assert.same({ true, "waiting" }, { found.open, found.cause })
      assert.matches("nothing woke it", found.says)
      assert.equal("[kernel]!futex_wait", found.stack[1])
    end
  )

  it("explains a game that hangs before it has played at all", function()
    local found = linux_game.explain(function(g)
      steady(g, 2, 200 * MS)
      g:present()
      g:run(g.render, 2000 * MS, "libai.so")
    end)
    assert.same({ true, "cpu_bound", "libai.so" }, { found.open, found.cause, found.culprit })
  end)

  it("gives a slowdown of some seconds its cause", function()
    local report = linux_game.report(function(g)
      local backup = g:thread(70, "backup", 0)
      steady(g, 300)
      for _ = 1, 50 do
        steady(g, 1)
        g:preempt(g.render, backup, 40 * MS)
      end
      steady(g, 200)
    end)
    assert.matches("it ran at 20.0 FPS instead of [%d.]+: contention %(backup%)", report.verdict)
    assert.equal("backup", report.frames[1].scenes[2].culprit)
  end)

  local function die_after(time)
    return linux_game.report(function(g)
      local killer = g:thread(70, "kill", 1)
      g:switch(1, killer)
      steady(g, 50)
      g:present()
      g:wait(g.render, "futex", time, killer)
      g.writer:task(recordings.at(g.now, g.render.tid, 0))
      g:pass(900 * MS)
    end)
  end

  it("does not blame a freeze on whoever killed the game", function()
    local report = die_after(1500 * MS)
    local found = report.explain[1]
    assert.same({ true, "waiting", "futex" }, { found.open, found.cause, found.culprit })
    assert.matches("nothing woke it", found.says)
    assert.matches("until the game was gone", report.verdict)
    assert.matches("may just have been ending", report.headline.how_bad)
    assert.matches("^The one hitch %(4", die_after(4500 * MS).headline.what)
  end)

  it("sees no freeze in a game that quits", function()
    assert.same({}, die_after(200 * MS).explain)
  end)

  it("sees none where Windows stopped recording presents first", function()
    local function open_frames(stall)
      local path = traces.file(function(w)
        w:switch(0, 0, 0, 9, traces.RUNNING, 0)
        for ms = 10, 3000, 10 do
          if ms <= 1500 then
            w:event(0, ms * traces.MS, "dxgi", 42, { pid = 8, tid = 9 }, w:pack("PI4", 7, 0))
          end
          if ms <= 1500 or not stall then
            w:switch(0, (ms + 1) * traces.MS, 9, 0, traces.WAITING, traces.DELAY)
          end
          if ms <= 1500 or not stall then
            w:switch(0, (ms + 5) * traces.MS, 0, 9, traces.RUNNING, 0)
          end
        end
        w:switch(0, 3010 * traces.MS, 9, 0, traces.WAITING, traces.DELAY)
      end)
      return #bl.open(path).hitches:where "open"
    end
    assert.same({ 0, 1 }, { open_frames(false), open_frames(true) })
  end)

  it("agrees with itself in a window, whatever --stutter says", function()
    local whole = cli.json { "trace", "analyze", traces.demo(), "--explain=99" }
    local part = cli.json {
      "trace",
      "analyze",
      traces.demo(),
      "--explain=99",
      "--from=1",
      "--to=2.5",
      "--stutter=1.01",
    }
    local inside = {}
    for _, entry in ipairs(whole.explain) do
      inside[#inside + 1] = entry.ts_ns >= 1e9 and entry.ts_ns < 2.5e9 and entry or nil
    end
    assert.is_true(#inside > 1 and #inside < #whole.explain)
    assert.same(inside, part.explain)
    assert.equal(#inside, part.frames[1].hitches)
    assert.matches(("^%d of %d frames"):format(#inside, part.frames[1].frames), part.verdict)
  end)

  it("finds hitches in the rendered frames when presents come in bursts", function()
    local report = linux_game.report(function(g)
      g:play(function()
        g:wait(g.render, "sleep", 20 * MS)
      end, function()
        g:run(g.render, 15 * MS)
        g:present()
        g:pass(300)
      end)
    end)
    local stream = report.frames[1]
    assert.same({ 120, 1, "sleep" }, { stream.frames, stream.hitches, report.explain[1].cause })
    assert.near(2, stream.displayed_fps / stream.rendered_fps, 1e-9)
    assert.matches("bursts", report.warnings[1])
  end)

  it("still gives a script the stutters that it asks for", function()
    local layout = scratch.file(
      "l.lua",
      [[
      require("benchlab.layout").section "mine" { needs = { "frames" }, focus = true,
        build = function(tr, out, options)
          out:data(nil, #require("benchlab.trace.explain").start(tr, options):stutters())
        end }]]
    )
    local report = cli.json { "trace", "analyze", traces.demo(), "--layout", layout, "--stutter=4" }
    assert.is_true(report.mine > 0 and report.mine < report.frames[1].hitches)
    assert.equal(report.frames[1].stutters, report.mine)
  end)

  it("reports a rule that raises in every kind of output", function()
    local rules = scratch.file(
      "r.lua",
      'require("benchlab.rules").add "bad" { test = function() error "oops" end }'
    )
    local page = scratch.file "page.html"
    local result = cli.run {
      "trace",
      "analyze",
      traces.demo(),
      "-s",
      "frames",
      "--rules",
      rules,
      "--html",
      page,
      "--json",
      "-",
    }
    assert.equal(2, result.status)
    for _, written in ipairs { result.err, result.out, files.read(page) } do
      assert.matches("r.lua:1: oops", written)
    end
  end)
end)

describe("at the prompt,", function()
  local function ask(code)
    return cli.ok { "trace", "query", traces.demo(), "-e", code }
  end

  it("tr.hitches has each hitch with its cause and culprit", function()
    local expected = {}
    for i, stall in ipairs(game.TOUR) do
      expected[i] = ("demo-game.exe %s %s"):format(stall.cause, stall.culprit or "-")
    end
    assert.same(
      expected,
      traces.lines(bl.open(traces.demo()).hitches, "process.name, cause, culprit")
    )
    assert.matches(
      "^ts,dur,thread.*cause,culprit,.*\n.*,shader_compile,d3dcompiler_47.dll",
      cli.ok { "trace", "export", traces.demo(), "--table", "hitches" }
    )
  end)

  it("tr:explain prints any frame's explanation", function()
    assert.matches(
      "shader_compile %(d3dcompiler_47.dll%).*What helps",
      ask "tr:explain(tr.hitches[1])"
    )
    assert.matches("shader_compile", ask 'tr:explain(tr.frames:sort "-dur":take(1))')
    assert.matches("about as long as the frames around it", ask "tr:explain(tr.frames[2])")
    assert.matches(
      "needs one row",
      cli.refusal { "trace", "query", traces.demo(), "-e", "tr:explain(3)" }
    )
  end)
end)
