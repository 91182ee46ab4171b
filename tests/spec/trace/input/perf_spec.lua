-- The reader of perf.data, on files of our own writer. tests/spec/trace/record has it read perf's.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local events = require "tests.support.perf_events"
local recordings = require "tests.support.recordings"
local traces = require "tests.support.traces"

local at, lines, KERNEL = recordings.at, traces.lines, recordings.KERNEL

-- Loaded somewhere else than the recording says, as after a restart.
local KALLSYMS = [[
ffffffff9a000000 T _text
ffffffff9a000100 t __schedule
ffffffff9a000200 t do_nanosleep.isra.0
ffffffff9a000300 T io_schedule
ffffffff9a000400 T filemap_fault
ffffffff9a000500 T something_else
]]

local function summary(tr)
  return {
    cswitch = lines(tr.cswitch, "ts, cpu, old, new.tid, state, reason, old_priority, new_priority")[2],
    states = lines(tr.states:where "thread.tid == 44", "state, dur, reason, driver"),
    site = lines(tr.states:where "state == 'waiting'", "stack")[1],
    samples = lines(tr.samples, "ts, cpu, thread.tid, stack"),
    interrupts = lines(tr.interrupts, "ts, dur, cpu, kind, module, symbol, nested"),
    faults = lines(tr.faults, "ts, dur, thread.tid, file, offset, bytes"),
    disk = lines(tr.disk, "ts, dur, thread.tid, kind, disk, file, offset, bytes"),
  }
end

local EXPECTED = {
  cswitch = "4000000 1 Gäme/Render (44) 0 waiting page_fault 20 -51",
  states = {
    "running 3000000 - -",
    "waiting 1000000 page_fault BLOCK",
    "ready 200000 - BLOCK",
    "running 800000 - -",
  },
  site = "[kernel]!__schedule < [kernel]!io_schedule < [kernel]!filemap_fault < Game+0x1030",
  samples = { "2000000 1 44 Game+0x1010 < Game+0x1020" },
  interrupts = {
    "4900000 200000 0 dpc BLOCK BLOCK false",
    "4910000 4000 0 isr nvme0q1 nvme0q1 true",
  },
  faults = { "3000000 2300000 44 /games/data.pak 12288 8192" },
  disk = { "3100000 1850000 44 read 8 /games/data.pak 51200 8192" },
}

describe("the perf.data reader", function()
  it("reads one event of each kind", function()
    local tr = recordings.open(events.everything, {}, { kallsyms = KALLSYMS })
    assert.same(EXPECTED, summary(tr))
    assert.same({ "Linux 6.1.0", 2, 6000000 }, { tr.info.system, tr.info.cpus, tr.info.last })
  end)

  it("takes the places of fields from the file", function()
    local tr = recordings.open(events.everything, { padding = 12 }, { kallsyms = KALLSYMS })
    assert.same(EXPECTED, summary(tr))
  end)

  it("tells a wait's reason from the kernel's functions, or else from its state", function()
    local function waits(w)
      events.switch(w, 1, 0, 40, 41, events.SLEEPING, { KERNEL + 0x110, KERNEL + 0x210 })
      events.switch(w, 2, 0, 41, 42, events.UNINTERRUPTIBLE, { KERNEL + 0x310, KERNEL + 0x510 })
      events.switch(w, 3, 0, 42, 43, events.SLEEPING, { KERNEL + 0x501 })
      events.switch(w, 4, 0, 43, 44, events.PREEMPTED, { KERNEL + 0x210 })
    end
    local named = recordings.open(waits, {}, { kallsyms = KALLSYMS })
    assert.same({ "sleep", "disk", "interruptible", "preempted" }, lines(named.cswitch, "reason"))
    local bare = recordings.folder(waits)
    assert.equal("uninterruptible", bl.open(bare).cswitch[2].reason)
    assert.matches("copy /proc/kallsyms", recordings.warnings(bare))
  end)

  it("names a waker, unless an interrupt did it, and counts a wake once", function()
    local names = { "sched:sched_waking", "sched:sched_wakeup", "sched:sched_wakeup_new" }
    local tr = recordings.open(function(w)
      w:sample(names[1], at(1, 40, 0), { pid = 41 })
      w:sample(names[2], at(2, 40, 0), { pid = 41 })
      w:sample(names[1], at(3, 40, 0), { pid = 42, common_flags = 0x08 })
      w:sample(names[3], at(4, 40, 0), { pid = 43 })
    end, { events = names })
    assert.same({ "41 40", "42 -", "43 40" }, lines(tr.ready, "thread.tid, waker.tid"))
  end)

  it("follows forks, execs, exits and reused ids", function()
    local tr = recordings.open(function(w)
      local function sample(us)
        w:sample("cpu-clock", at(us, 50, 0), { ip = 0x1010 })
      end
      w:name({ ts = 0, pid = 40 }, "shell")
      w:map({ ts = 0, pid = 40 }, 0x1000, 0x1000, "/bin/shell")
      w:task(at(10, 50, 0), at(10, 40, 0))
      sample(20)
      w:name(at(30, 50, 0), "game", true)
      w:map(at(31, 50, 0), 0x1000, 0x1000, "/bin/game")
      sample(40)
      w:task(at(50, 50, 0))
      w:task(at(60, 50, 0), at(60, 40, 0))
      sample(70)
    end)
    assert.same(
      { "game 10000 40000 shell", "game 10000 40000 game", "shell 60000 10000 shell" },
      lines(tr.samples, "process.name, process.ts, process.dur, module")
    )
  end)

  it("finds a fault's file in the latest mapping, a parent's too", function()
    local tr = recordings.open(function(w)
      local function fault(us, tid, address)
        w:sample("page-faults", at(us, tid, 0), { address = address })
        w:sample("major-faults", at(us + 1, tid, 0), { address = address })
      end
      w:map(at(1, 40, 0), 0x10000000, 0x4000000, "/big", { is_data = true })
      w:map(at(2, 40, 0), 0x1000F000, 0x2000, "//anon", { is_data = true })
      w:task(at(3, 50, 0), at(3, 40, 0))
      w:map(at(4, 40, 0), 0x10000000, 0x4000000, "/later", { is_data = true })
      fault(10, 50, 0x13FFFFFF)
      fault(20, 50, 0x10010000)
      fault(30, 40, 0x10010000)
      fault(40, 40, 0x14000000)
    end)
    assert.same({ "/big", "[swap]", "/later", "-" }, lines(tr.faults, "file"))
  end)

  it("gives a fault no length or size that was not recorded", function()
    local folder = recordings.folder(function(w)
      w:sample("major-faults", at(5, 40, 0), { address = 0x1000 })
      w:name(at(9999, 40, 0), "game")
    end, { events = { "major-faults" } }, {
      ["presents.log"] = recordings.presents {
        { 1, 2, 1, 40, 1 },
        { 9000, 9001, 1, 40, 1 },
        { 9010, 9011, 1, 40, 1 },
        { 9020, 9021, 1, 40, 1 },
      },
    })
    for _, rules in ipairs { "scripts/rules.lua", "classic" } do
      local text = cli.ok { "trace", "analyze", folder, "--rules", rules, "--html", folder .. "/a" }
      assert.matches("Hard faults +1 in the render thread\r?\n", text)
    end
    assert.same({ "5000 - - -" }, lines(bl.open(folder).faults, "ts, dur, offset, bytes"))
    local row = cli.json({ "trace", "analyze", folder }).faults.by_process[1]
    assert.same({ 1, true }, { row.count, type(row.total_ns) ~= "number" })
    assert.matches("page%-faults/period=1/", recordings.warnings(folder))
  end)

  it("times a fault from its read, where the starts of faults were not recorded", function()
    local tr = recordings.open(function(w)
      local function read(us, sector, waits)
        events.request(w, us, "issue", 40, sector)
        if waits then events.switch(w, us + 5, 0, 40, 0, events.UNINTERRUPTIBLE) end
        events.request(w, us + 20, "complete", 0, sector)
        if waits then events.switch(w, us + 25, 0, 0, 40) end
      end
      for i, us in ipairs { 100, 200, 300, 400 } do
        read(us, 8 * i, i == 2)
        if i ~= 3 then w:sample("major-faults", at(us + (i == 4 and 5000 or 30), 40, 0)) end
      end
      read(9000, 64)
      read(9100, 72)
      w:sample("major-faults", at(9130, 40, 0))
    end, {
      events = {
        "major-faults",
        "sched:sched_switch",
        "block:block_rq_issue",
        "block:block_rq_complete",
      },
    })
    assert.same({ "30000 8192", "30000 8192", "- -", "30000 8192" }, lines(tr.faults, "dur, bytes"))
  end)

  it("ends a stack where frame pointers lead from a program back into the kernel", function()
    local tr = recordings.open(function(w)
      w:map(at(1, 40, 0), 0x1000, 0x1000, "/bin/game")
      w:sample(
        "cpu-clock",
        at(5, 40, 0),
        { ip = KERNEL, stack = { KERNEL, 0x1010, 1 << 63, 0x1020 } }
      )
    end)
    assert.same({ "[kernel]", "game" }, lines(tr:unwind(tr.samples), "module"))
  end)

  it("does not take a fault in the kernel for the end of an earlier one in user code", function()
    local tr = recordings.open(function(w)
      for i, ip in ipairs { 0x401000, KERNEL } do
        w:sample("exceptions:page_fault_user", at(10 * i, 40, 0), { ip = KERNEL, address = 0 })
        w:sample("major-faults", at(10 * i + 3, 40, 0), { ip = ip })
      end
    end, { events = { "major-faults", "exceptions:page_fault_user" } })
    assert.same({ "3000", "-" }, lines(tr.faults, "dur"))
  end)

  it("has one module for pages that a JIT compiler maps again, until an exec", function()
    local tr = recordings.open(function(w)
      for us = 1, 6 do
        if us == 4 then w:name(at(us, 40, 0), "again", true) end
        w:map(at(us, 40, 0), 0x1000, 0x1000, "//anon")
      end
    end)
    assert.same({ "1000 3000", "4000 2000" }, lines(tr.modules:where "name == '[anon]'", "ts, dur"))
  end)

  it("pairs a request's steps, and leaves out what moves no data or never ends", function()
    local tr = recordings.open(function(w)
      for i, rwbs in ipairs { "FWS", "D", "FF" } do
        events.request(w, i * 10, "issue", 40, i, rwbs)
        events.request(w, i * 10 + 5, "complete", 0, i, rwbs)
      end
      events.request(w, 50, "complete", 0, 9)
      events.request(w, 60, "issue", 40, 9)
      events.request(w, 70, "issue", 41, 9)
      events.request(w, 72, "complete", 0, 9)
    end)
    assert.same(
      { "10000 5000 write 40", "70000 2000 read 41" },
      lines(tr.disk, "ts, dur, kind, thread.tid")
    )
  end)

  it("counts lost events, and joins no interrupt across them", function()
    local tr = recordings.open(function(w)
      w:sample("irq:softirq_entry", at(1, 0, 1), { vec = 3 })
      w:side(2, 0, ("<i8i8"):pack(1, 70), at(2, 0, 1))
      w:sample("irq:softirq_exit", at(900, 0, 1), { vec = 3 })
    end)
    assert.same({ 70, 0 }, { tr.info.lost_events, #tr.interrupts })
  end)

  it("joins no interrupt's entry to another's exit", function()
    local tr = recordings.open(function(w)
      w:sample("irq:irq_handler_entry", at(1, 0, 1), { irq = 3, name = "a" })
      w:sample("irq:irq_handler_exit", at(900, 0, 1), { irq = 4 })
      w:sample("irq:irq_handler_entry", at(901, 0, 1), { irq = 4, name = "b" })
      w:sample("irq:irq_handler_exit", at(902, 0, 1), { irq = 4 })
    end)
    assert.same({ "b 1000" }, lines(tr.interrupts, "module, dur"))
  end)

  it("reads the switches that need no privilege", function()
    local IN, OUT, PREEMPT = 0, 1 << 13, 1 << 14
    local folder = recordings.folder(function(w)
      for _, step in ipairs { { 10, IN }, { 20, OUT | PREEMPT }, { 50, IN }, { 60, OUT }, { 80, IN } } do
        w:side(14, step[2], "", at(step[1], 40, 1))
      end
      w:task(at(85, 40, 1))
    end, { events = { "dummy" }, follows = 40 })
    assert.same(
      { "running 10000", "ready 30000", "running 10000", "waiting 20000", "running 5000" },
      lines(bl.open(folder).states, "state, dur")
    )
    local report = cli.json { "trace", "analyze", folder }
    assert.matches("only some processes", report.overview.warnings[1])
    assert.matches("sudo.*trace check", report.overview.to_allow)
    assert.matches("no ready events %(%-%-preset cpu, as root%)", report.overview.missing[1])
    assert.not_equal("number", type(report.cpus[2].idle_share))
  end)

  it("gives the same on any number of workers", function()
    local path, texts = recordings.folder(events.busy), {}
    for i, workers in ipairs { 1, 2, 7 } do
      local tr, parts = assert(bl.open(path, { workers = workers })), {}
      assert.same({ 16000, 8000 }, { #tr.cswitch, #tr.ready })
      assert.is_nil(tr.info.counts.skipped_bytes or tr.info.counts.short_records)
      tr.states:write(function(text)
        parts[#parts + 1] = text
      end)
      texts[i] = table.concat(parts)
    end
    assert.is_true(texts[1] == texts[2] and texts[1] == texts[3])
  end)
end)
