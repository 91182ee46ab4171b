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

describe("trace analyze", function()
  it("adds up a small program", function()
    local report = analyse(traces.file(traces.small_program))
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
    local path = traces.file(traces.small_program)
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
      traces.file(traces.small_program),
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

describe("trace demo", function()
  it("writes and explains a trace that says that it is simulated", function()
    local folder = scratch.folder()
    assert.matches("Simulated.*shader_compile", (cli.ok { "trace", "demo", cwd = folder }))
    assert.matches("A simulated trace", files.read(folder .. "/traces/simulated-demo.html"))
    assert.is_true(analyse(folder .. "/traces/simulated-demo.etl").overview.simulated)
  end)
end)
