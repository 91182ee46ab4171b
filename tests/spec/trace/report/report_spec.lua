local cli = require "tests.support.cli"
local fields = require "benchlab.format.fields"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local US, MS = traces.US, traces.MS

local function analyse(path, ...)
  return cli.json { "trace", "analyze", path, "--no-presentmon", ... }
end

local function by(key, rows)
  local found = {}
  for _, row in ipairs(rows) do
    found[row[key]] = row
  end
  return found
end

-- A thread that recurses, waits in the system's code, and is preempted.
local function small_program(w)
  w:process(0, "first_rundown", 40, "app.exe")
  w:process(0, "first_rundown", 50, "hog.exe")
  w:thread(0, "first_rundown", 40, 44, "Main")
  w:thread(0, "first_rundown", 50, 54)
  w:image(0, "first_rundown", 40, 0x1000, 0x1000, "\\app.exe")
  w:image(0, "first_rundown", 40, 0x2000, 0x1000, "\\ntdll.dll")
  w:switch(0, 1 * MS, 0, 44, traces.RUNNING, 0)
  for i, stack in ipairs { { 0x1010, 0x1020, 0x1020, 0x1030 }, { 0x1020, 0x1030 } } do
    w:sample(0, (1 + i) * MS, 44, stack[1])
    w:stack(0, (1 + i) * MS, 44, w:frames(stack))
  end
  w:switch(0, 9 * MS, 44, 0, traces.WAITING, traces.USER_REQUEST)
  w:ready(0, 12 * MS, 44)
  w:switch(0, 13 * MS, 0, 44, traces.RUNNING, 0)
  w:stack(0, 13 * MS, 44, w:frames { 0x2010, 0x1040, 0x1030 })
  w:switch(0, 14 * MS, 44, 54, traces.READY, traces.PREEMPTED)
  w:switch(0, 17 * MS, 54, 44, traces.WAITING, 0)
  w:switch(0, 20 * MS, 44, 0, traces.WAITING, 0)
end

describe("trace analyze", function()
  it("adds up a small program", function()
    local report = analyse(traces.file(small_program))
    assert.same({ pid = 40, name = "app.exe" }, report.overview.focus)
    local app = by("name", report.processes)["app.exe"]
    assert.same(
      { 12 * MS, 2, 3, 1, 4 * MS },
      { app.cpu_ns, app.samples, app.switch_ins, app.threads, app.ready_ns }
    )
    assert.same({ 15 / 20, 4 / 20 }, { report.cpus[1].busy_share, report.cpus[1].idle_share })
    local main = report.threads[1]
    assert.same(
      { "Main", 3 * MS, 2980 * US, "UserRequest" },
      { main.name, main.wait_ns, main.ready_p99_ns, main.main_wait_reason }
    )
    assert.same(
      { 2, 4 * MS, 3 * MS },
      { report.ready[1].count, report.ready[1].total_ns, report.ready[1].max_ns }
    )
    assert.same(
      { "app.exe+0x40", 3 * MS },
      { report.waits.by_site[1].site, report.waits.by_site[1].total_ns }
    )
    assert.same(
      { "hog.exe", 3 * MS },
      { report.waits.preempted_by[1].name, report.waits.preempted_by[1].total_ns }
    )
    local inclusive = by("symbol", report.sampled.inclusive)
    assert.same({ 1, 2, 2 }, {
      inclusive["app.exe+0x10"].samples,
      inclusive["app.exe+0x20"].samples,
      inclusive["app.exe+0x30"].samples,
    })
  end)

  it("leaves out what was not recorded, and says which preset has it", function()
    local path = traces.file(small_program)
    local report = analyse(path)
    assert.is_nil(report.dpc or report.faults or report.disk or report.frames or report.explain)
    assert.is_not_number(report.overview.counts.dpc)
    assert.is_not_number(report.processes[1].hard_faults)
    assert.is_not_number(report.cpus[1].dpc_share)
    assert.matches("no DPCs or ISRs %(%-%-preset dpc%)", table.concat(report.overview.missing))
    assert.matches(
      "no section 'disk': .*%-%-preset disk",
      select(2, cli.ok { "trace", "analyze", path, "-s", "disk" })
    )
  end)

  it("clips spans to a window, so that two windows add up to the whole", function()
    local whole, early, late =
      analyse(traces.demo()),
      analyse(traces.demo(), "--to", "1.2345"),
      analyse(traces.demo(), "--from", "1.2345")
    assert.equal(1234500000, early.overview.duration_ns)
    for pid, process in pairs(by("pid", whole.processes)) do
      for _, member in ipairs { "cpu_ns", "samples", "ready_ns", "switch_ins" } do
        assert.equal(
          process[member],
          by("pid", early.processes)[pid][member] + by("pid", late.processes)[pid][member]
        )
      end
    end
    assert.equal(whole.frames[1].frames, early.frames[1].frames + late.frames[1].frames)
  end)

  it("takes its focus by name or pid, and by default is not the compositor's", function()
    local path = traces.file(function(w)
      w:process(0, "first_rundown", 40, "DWM.exe")
      w:process(0, "first_rundown", 50, "game.exe")
      for i = 1, 9 do
        local pid = i % 3 == 0 and 50 or 40
        w:event(0, i * MS, "dxgi", 42, { pid = pid, tid = pid + 4 }, w:pack("PI4", 1, 0))
      end
    end)
    assert.equal(50, analyse(path).overview.focus.pid)
    assert.equal(40, analyse(path, "--process", "dwm").overview.focus.pid)
    assert.equal("DWM.exe", analyse(path, "--process", "40").frames[1].process)
  end)

  it("shortens text with --top, but not JSON", function()
    assert.matches(
      "and 4 more %(%-%-top N%)",
      (cli.ok { "trace", "analyze", traces.demo(), "-s", "processes", "--top", "2" })
    )
    assert.equal(6, #analyse(traces.demo(), "-s", "processes", "--top", "2").processes)
  end)

  it("names the nearest valid choice", function()
    local function refusal(...)
      return cli.refusal { "trace", "analyze", traces.demo(), ... }
    end
    assert.equal(
      "unknown section 'thraeds' (did you mean 'threads'?)",
      refusal("-s", "cpus,thraeds")
    )
    assert.equal(
      "unknown process 'demo-gme' (did you mean 'demo-game.exe'?)",
      refusal("--process", "demo-gme")
    )
    assert.matches(
      "^that window is outside the trace, which is 3%.%d+ s long",
      refusal("--from", "60")
    )
    assert.matches("is also an input", refusal("--out", traces.demo()))
    assert.equal(
      "unknown table 'sample' (did you mean 'samples'?)",
      cli.refusal { "trace", "export", traces.demo(), "--table", "sample" }
    )
  end)

  it("writes folded stacks, text and Chrome's format to files", function()
    local folder = scratch.folder()
    local printed = cli.ok {
      "trace",
      "analyze",
      traces.file(small_program),
      "--folded",
      "f",
      "--out",
      "o",
      "--perfetto",
      "p",
      "--from",
      "0.002",
      cwd = folder,
    }
    assert.equal("", printed)
    assert.equal(
      "app.exe;app.exe+0x30;app.exe+0x20 1\napp.exe;app.exe+0x30;app.exe+0x20;app.exe+0x20;app.exe+0x10 1\n",
      files.read(folder .. "/f")
    )
    assert.matches("^Overview", files.read(folder .. "/o"))
    local events = by("name", json.read(folder .. "/p").traceEvents)
    assert.same({
      ph = "X",
      cat = "state",
      name = "waiting: UserRequest",
      ts = 9000,
      dur = 3000,
      pid = 40,
      tid = 44,
    }, events["waiting: UserRequest"])
    cli.ok { "trace", "analyze", traces.demo(), "--perfetto", "p", cwd = folder }
    local kinds = {}
    for _, event in ipairs(json.read(folder .. "/p").traceEvents) do
      kinds[event.cat or event.ph] = true
    end
    assert.same({ "M", "dpc", "frame", "isr", "state" }, fields.names(kinds))
  end)

  it("shows no colour in a pipe, and no control character from a name", function()
    local path = traces.file(function(w)
      w:process(0, "first_rundown", 40, "evil\27[2J.exe")
    end)
    assert.matches("evil\u{FFFD}[2J.exe", cli.ok { "trace", "analyze", path }, 1, true)
    assert.is_nil(cli.ok { "trace", "analyze", path }:find "\27")
  end)
end)

describe("trace report", function()
  local function interrupts(w)
    w:image(0, "first_rundown", 0, -0x1000, 0x1000, "\\net.sys")
    for i, dur in ipairs { 3, 5, 6, 100 } do
      w:interrupt(i % 2, i * i * MS, dur * US, "dpc", -0x1000 + (i == 4 and 0x20 or 0x10))
    end
    w:interrupt(0, 20 * MS - 500, 500, "isr", 0x99)
  end

  it("gives times, rates, a histogram and the longest calls", function()
    local report = cli.json { "trace", "report", traces.file(interrupts) }
    assert.same({ "dpc", "format", "version", "warnings" }, fields.names(report))
    local dpc = report.dpc
    assert.same({
      kind = "dpc",
      driver = "net.sys",
      count = 4,
      total_ns = 114000,
      mean_ns = 28500,
      p50_ns = 5500,
      p99_ns = 97180,
      p999_ns = 99718,
      max_ns = 100000,
    }, dpc.by_driver[1])
    assert.same({
      kind = "dpc",
      driver = "net.sys",
      per_second = 200,
      mean_interval_ns = 5 * MS,
      max_interval_ns = 7 * MS,
      cpus = "0-1",
    }, dpc.rates[1])
    assert.same({ 1, 500, 2, 105000 / 20e6 }, {
      dpc.by_cpu[1].isr_count,
      dpc.by_cpu[1].isr_time_ns,
      dpc.by_cpu[1].dpc_count,
      dpc.by_cpu[1].dpc_share,
    })
    assert.same({ from_ns = 4000, below_ns = 8000, isr = 0, dpc = 2, count = 2 }, dpc.histogram[3])
    assert.same(
      { ts_ns = 16 * MS, dur_ns = 100000, cpu = 0, kind = "dpc", driver = "net.sys" },
      dpc.longest[1]
    )
  end)

  it("groups by function on request", function()
    local drivers =
      cli.json { "trace", "report", traces.file(interrupts), "--functions" }.dpc.by_driver
    assert.same({ "0x99", "net.sys+0x10", "net.sys+0x20" }, fields.names(by("driver", drivers)))
  end)
end)

describe("a layout", function()
  local LAYOUT = [[
    local layout = require "benchlab.layout"
    layout.section "mine" {
      after = "overview",
      build = function(tr, out) out:table(tr.faults:group("file", "n = count()")) end,
    }
    layout.section "cpus" { build = function(_, out) out:note "replaced" end }
    layout.remove "disk"
    layout.order { "dpc" }
  ]]

  it(
    "adds, replaces, removes and reorders sections, from a file or the configuration folder",
    function()
      local config = { XDG_CONFIG_HOME = scratch.folder { ["benchlab/layout.lua"] = LAYOUT } }
      for _, run in ipairs { { "--layout", scratch.file("l.lua", LAYOUT) }, { env = config } } do
        local text = cli.ok { "trace", "analyze", traces.demo(), run[1], run[2], env = run.env }
        assert.matches(
          "^DPCs and ISRs.*%(overview%).*%(mine%).*forest.pak.*%(frames%).*replaced",
          text
        )
        assert.is_nil(text:find "%(disk%)")
      end
    end
  )

  it("can be a section that `init` copied out", function()
    local folder = scratch.folder()
    assert.matches("%-%-layout cpus.lua", (cli.ok { "init", "cpus", cwd = folder }))
    assert.matches("already there", cli.refusal { "init", "reports/cpus", cwd = folder })
    assert.same(analyse(traces.demo()), analyse(traces.demo(), "--layout", folder .. "/cpus.lua"))
  end)

  it("has a failing section named, while the others print", function()
    local path = scratch.file(
      "l.lua",
      'require("benchlab.layout").section "bad" { build = function(tr)\ntr.frames:where "x" end }'
    )
    local result = cli.run { "trace", "analyze", traces.demo(), "--layout", path }
    assert.equal(2, result.status)
    assert.matches("section 'bad' failed: .*l.lua:2: unknown column 'x'", result.err)
    assert.matches("Processes", result.out)
  end)
end)

describe("trace query", function()
  it("prints what a line returns", function()
    assert.equal(
      "400\tdemo-game.exe\n",
      cli.ok { "trace", "query", traces.demo(), "-e", "#tr.frames, tr.frames[1].process.name" }
    )
    assert.equal(
      "n\r\n400\r\n",
      cli.ok {
        "trace",
        "query",
        traces.demo(),
        "-e",
        'tr.frames:group("", "n = count()")',
        "--csv",
        "-",
      }
    )
  end)

  it("runs a script with its arguments", function()
    local script = scratch.file("q.lua", "print(#tr.faults, ..., arg[2])")
    assert.equal("1\ta\tb\n", cli.ok { "trace", "query", traces.demo(), script, "a", "b" })
  end)

  it("ships eight queries, which find what was planted", function()
    local expected = {
      ["callers"] = "demo%-game.exe%+0x",
      ["fps-over-time"] = "demo%-game.exe",
      ["hot-functions"] = "demo%-game.exe%+0x",
      ["long-dpcs"] = "ndis.sys",
      ["slow-frames"] = "66%.%d ms",
      ["slow-io"] = "forest.pak",
      ["starved"] = "virus%-scan.exe",
      ["wakers"] = "dxgkrnl.sys",
    }
    assert.same(fields.names(expected), require("benchlab.script").embedded_names "query")
    expected.callers = nil
    for name, pattern in pairs(expected) do
      assert.matches(pattern, (cli.ok { "trace", "query", traces.demo(), name }))
    end
    local path = traces.file(function(w)
      small_program(w)
      w:sample(1, 30 * MS, 44, 0x2010)
      w:stack(1, 30 * MS, 44, w:frames { 0x2010, 0x2020, 0x1050 })
    end)
    assert.matches(
      "app.exe%+0x50 +1\n",
      (cli.ok { "trace", "query", path, "callers", "NTDLL.dll" })
    )
  end)

  it("names the preset for a table that was not recorded", function()
    local message = cli.refusal { "trace", "query", traces.file(small_program), "-e", "tr.faults" }
    assert.equal(
      "query:1: tr.faults: this trace has no hard faults (record them with --preset disk)",
      message
    )
  end)
end)

describe("trace export", function()
  it("writes a table with names resolved", function()
    assert.equal(
      "ts,cpu,thread,process,address,module,symbol,stack\r\n"
        .. "3000000,0,app.exe/Main (44),app.exe (40),0x1020,app.exe,app.exe+0x20,app.exe+0x20 < app.exe+0x30\r\n",
      cli.ok {
        "trace",
        "export",
        traces.file(small_program),
        "--table",
        "samples",
        "--from",
        "0.0025",
      }
    )
  end)

  it("writes every table, and ends quietly when its reader has gone", function()
    for _, name in ipairs { "dpc", table.unpack(require("benchlab.trace.catalog").NAMES) } do
      assert.matches(
        "^[%w_,]+\r\n.+\r\n$",
        (cli.ok { "trace", "export", traces.demo(), "--table", name })
      )
    end
    local reader, writer = require("benchlab.core.channel").open()
    reader:close()
    local program = cli.program { "trace", "export", traces.demo(), "--table", "states" }
    program.stdout = writer
    local outcome = require("benchlab.system.process").run(program)
    writer:close()
    assert.same({ 0, "" }, { outcome.status, outcome.err })
  end)
end)

describe("trace demo", function()
  it("writes and explains a trace that says that it is simulated", function()
    local folder = scratch.folder()
    assert.matches("Simulated.*shader_compile", (cli.ok { "trace", "demo", cwd = folder }))
    assert.matches("A simulated trace", files.read(folder .. "/traces/simulated-demo.html"))
    assert.is_true(analyse(folder .. "/traces/simulated-demo.etl").overview.simulated)
  end)
end)
