-- The reader of perf.data, on files of our own writer. tests/spec/trace/record has it read perf's.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local at, lines, KERNEL = recordings.at, traces.lines, recordings.KERNEL
local SLEEPING, UNINTERRUPTIBLE, DEAD, PREEMPTED = 1, 2, 0x10, 0x100

-- Loaded somewhere else than the recording says, as after a restart.
local KALLSYMS = [[
ffffffff9a000000 T _text
ffffffff9a000100 t __schedule
ffffffff9a000200 t do_nanosleep.isra.0
ffffffff9a000300 T io_schedule
ffffffff9a000400 T filemap_fault
ffffffff9a000500 T something_else
]]

local function switch(w, us, cpu, old, new, state, stack)
  w:sample("sched:sched_switch", at(us, old, cpu), {
    prev_pid = old,
    prev_comm = "t" .. old,
    prev_prio = 120,
    prev_state = state or 0,
    next_pid = new,
    next_prio = 49,
    stack = stack,
  })
end

local function request(w, us, step, tid, sector, rwbs)
  local values = { dev = 8, sector = sector, nr_sector = 16, rwbs = rwbs or "RA" }
  w:sample("block:block_rq_" .. step, at(us, tid, 0), values)
end

-- One of each kind. CPU 1's events come first, as perf writes one CPU's after another's.
local function everything(w)
  w:name({ ts = 0, pid = 40 }, "Gäme")
  w:map({ ts = 0, pid = 40 }, 0x401000, 0x1000, "/games/Game", { offset = 0x1000 })
  w:map(
    { ts = 0, pid = 40 },
    0x900000,
    0x8000,
    "/games/data.pak",
    { is_data = true, offset = 8192 }
  )
  w:task(at(10, 44, 1), at(10, 40, 1))
  w:name(at(20, 44, 1), "Render")
  switch(w, 1000, 1, 0, 44)
  w:sample("cpu-clock", at(2000, 44, 1), { ip = 0x401010, stack = { 0x401010, 0x401020 } })
  w:sample("page-faults", at(3000, 44, 1), { address = 0x901008 })
  request(w, 3100, "insert", 44, 100)
  switch(
    w,
    4000,
    1,
    44,
    0,
    UNINTERRUPTIBLE,
    { KERNEL + 0x110, KERNEL + 0x310, KERNEL + 0x410, 0x401030 }
  )
  switch(w, 5200, 1, 0, 44)
  w:sample("major-faults", at(5300, 44, 1), { address = 0x901008 })
  switch(w, 6000, 1, 44, 0, DEAD)

  request(w, 3200, "issue", 70, 100)
  w:sample("irq:softirq_entry", at(4900, 0, 0), { vec = 4 })
  w:sample("irq:irq_handler_entry", at(4910, 0, 0), { irq = 36, name = "nvme0q1" })
  w:sample("irq:irq_handler_exit", at(4914, 0, 0), { irq = 36 })
  request(w, 4950, "complete", 0, 100)
  w:sample("sched:sched_waking", at(5000, 0, 0), { pid = 44, common_flags = 0x10 })
  w:sample("irq:softirq_exit", at(5100, 0, 0), { vec = 4 })
end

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

-- Some megabytes, so that records lie across the ends of the pieces that workers take.
local function busy(w)
  for round = 0, 39 do
    for cpu = 0, 1 do
      local a, b = 40 + cpu, 50 + cpu
      for i = round * 200, round * 200 + 199, 2 do
        local stack = {}
        for depth = 1, i % 1000 == 0 and 900 or i % 7 do
          stack[depth] = 0x400000 + depth + i % 5
        end
        switch(w, 10 * i + 1, cpu, a, b, SLEEPING, stack)
        w:sample("sched:sched_waking", at(10 * i + 5, b, cpu), { pid = a })
        switch(w, 10 * i + 11, cpu, b, a, PREEMPTED)
      end
    end
  end
end

local function warnings_of(path)
  return table.concat(cli.json({ "trace", "analyze", path }).overview.warnings, "\n")
end

describe("the perf.data reader", function()
  it("reads one event of each kind", function()
    local tr = recordings.open(everything, {}, { kallsyms = KALLSYMS })
    assert.same(EXPECTED, summary(tr))
    assert.same({ "Linux 6.1.0", 2, 6000000 }, { tr.info.system, tr.info.cpus, tr.info.last })
  end)

  it("takes the places of fields from the file", function()
    local tr = recordings.open(everything, { padding = 12 }, { kallsyms = KALLSYMS })
    assert.same(EXPECTED, summary(tr))
  end)

  it("tells a wait's reason from the kernel's functions, or else from its state", function()
    local function waits(w)
      switch(w, 1, 0, 40, 41, SLEEPING, { KERNEL + 0x110, KERNEL + 0x210 })
      switch(w, 2, 0, 41, 42, UNINTERRUPTIBLE, { KERNEL + 0x310, KERNEL + 0x510 })
      switch(w, 3, 0, 42, 43, SLEEPING, { KERNEL + 0x501 })
      switch(w, 4, 0, 43, 44, PREEMPTED, { KERNEL + 0x210 })
    end
    local named = recordings.open(waits, {}, { kallsyms = KALLSYMS })
    assert.same({ "sleep", "disk", "interruptible", "preempted" }, lines(named.cswitch, "reason"))
    local bare = recordings.folder(waits)
    assert.equal("uninterruptible", bl.open(bare).cswitch[2].reason)
    assert.matches("copy /proc/kallsyms", warnings_of(bare))
  end)

  it("names a waker, unless an interrupt did it, and counts a wake once", function()
    local events = { "sched:sched_waking", "sched:sched_wakeup", "sched:sched_wakeup_new" }
    local tr = recordings.open(function(w)
      w:sample(events[1], at(1, 40, 0), { pid = 41 })
      w:sample(events[2], at(2, 40, 0), { pid = 41 })
      w:sample(events[1], at(3, 40, 0), { pid = 42, common_flags = 0x08 })
      w:sample(events[3], at(4, 40, 0), { pid = 43 })
    end, { events = events })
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
      assert.matches("Hard faults +1\r?\n", text)
    end
    assert.same({ "5000 - - -" }, lines(bl.open(folder).faults, "ts, dur, offset, bytes"))
    local row = cli.json({ "trace", "analyze", folder }).faults.by_process[1]
    assert.same({ 1, true }, { row.count, type(row.total_ns) ~= "number" })
    assert.matches("page%-faults/period=1/", warnings_of(folder))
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
        request(w, i * 10, "issue", 40, i, rwbs)
        request(w, i * 10 + 5, "complete", 0, i, rwbs)
      end
      request(w, 50, "complete", 0, 9)
      request(w, 60, "issue", 40, 9)
      request(w, 70, "issue", 41, 9)
      request(w, 72, "complete", 0, 9)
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
    assert.matches("sudo.*perf_event_paranoid", report.overview.to_allow)
    assert.matches("no ready events %(%-%-preset cpu, as root%)", report.overview.missing[1])
    assert.not_equal("number", type(report.cpus[2].idle_share))
  end)

  it("gives the same on any number of workers", function()
    local path, texts = recordings.folder(busy), {}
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

describe("the rules, on a fast disk,", function()
  -- The cause of a frame that is 10 ms late, by 100 requests for which `spend` accounts.
  local function cause_of(spend)
    local presents = {}
    for i = 0, 20 do
      local us = 1000 + 5000 * i + (i > 10 and 10000 or 0)
      presents[i + 1] = { us, us + 1, 1, 40, 1 }
    end
    local folder = recordings.folder(function(w)
      switch(w, 1, 0, 0, 40)
      for i = 0, 99 do
        spend(w, 52000 + 100 * i, i)
      end
      switch(w, 120000, 0, 40, 0, DEAD)
    end, {}, { ["presents.log"] = recordings.presents(presents) })
    return cli.json({ "trace", "analyze", folder }).explain[1].cause
  end

  it("count a fault's running time, but not its wait for a CPU", function()
    local function faults(ready_us)
      return function(w, us)
        w:sample("page-faults", at(us, 40, 0))
        switch(w, us + 1, 0, 40, 50, PREEMPTED)
        switch(w, us + 1 + ready_us, 0, 50, 40, SLEEPING)
        w:sample("major-faults", at(us + 99, 40, 0))
      end
    end
    assert.same({ "hard_faults", "contention" }, { cause_of(faults(47)), cause_of(faults(51)) })
  end)

  it("count the handing over of reads, but no more than the waits for them", function()
    local function reads(wait_us)
      return function(w, us, sector)
        request(w, us, "issue", 40, sector)
        switch(w, us + 90 - wait_us, 0, 40, 0, UNINTERRUPTIBLE)
        request(w, us + 90, "complete", 0, sector)
        switch(w, us + 90, 0, 0, 40)
      end
    end
    assert.same({ "disk_io", "cpu_bound" }, { cause_of(reads(26)), cause_of(reads(24)) })
  end)
end)

describe("the log of presents", function()
  local function ends(w)
    w:name(at(1000, 40, 0), "game")
  end
  local PRESENTS = {
    { -5, -4, 7, 41, 1 },
    { 100, 110, 7, 41, 1 },
    { 200, 201, 8, 41, 3 },
    { 400, nil, 7, 42, 1 },
    { 2000, 2001, 7, 41, 1 },
  }

  it("is found beside the file or in the folder, and cut to the trace", function()
    local folder = recordings.folder(ends, {}, { ["presents.log"] = recordings.presents(PRESENTS) })
    for _, path in ipairs { folder, folder .. "/perf.data" } do
      local tr = assert(bl.open(path))
      assert.same(
        { "100000 10000 7 vulkan", "200000 1000 8 egl", "400000 - 7 vulkan" },
        lines(tr.presents, "ts, dur, swap_chain, api")
      )
      assert.same({ "300000 42 game" }, lines(tr.frames, "dur, thread.tid, process.name"))
      assert.equal(1, cli.json({ "trace", "frames", path }).frames[1].frames)
    end
  end)

  it("is left out on another clock, and says when it was full", function()
    local log = recordings.presents(PRESENTS, 9)
    local other = recordings.folder(ends, { monotonic = false }, { ["presents.log"] = log })
    assert.is_false(bl.open(other):has "presents")
    assert.matches("record with %-k mono", warnings_of(other))
    assert.matches("was full", warnings_of(recordings.folder(ends, {}, { ["presents.log"] = log })))
  end)
end)

describe("a perf.data that cannot be read whole", function()
  local whole = recordings.bytes(everything)

  local function patched(bytes, offset, patch)
    return bytes:sub(1, offset) .. patch .. bytes:sub(offset + #patch + 1)
  end

  it("is refused with the option that avoids it", function()
    local attrs = ("<i8"):unpack(whole, 25)
    for advice, bytes in pairs {
      ["without %-z"] = recordings.bytes(everything, { features = 1 << 27 }),
      ["without %-%-threads"] = recordings.bytes(everything, { features = 1 << 24 }),
      ["not 'perf stat record'"] = recordings.bytes(everything, { features = 1 << 19 | 1 << 27 }),
      ["intel_pt"] = recordings.bytes(everything, { features = 1 << 18 }),
      ["%-o FILE"] = patched(whole, 8, ("<i8"):pack(16)),
      ["big%-endian"] = patched(whole, 0, "2ELIFREP"),
      ["with %-T"] = patched(whole, attrs + 24, "\3"),
      ["events is damaged"] = patched(whole, 32, ("<i8"):pack(-1)),
      ["within its header"] = whole:sub(1, 50),
    } do
      assert.matches(advice, cli.refusal { "trace", "analyze", scratch.file("perf.data", bytes) })
    end
    assert.matches(
      "no perf.data or trace.etl",
      cli.refusal { "trace", "analyze", scratch.folder() }
    )
  end)

  it("gives its samples when it is cut off, or perf was killed", function()
    local start, size = ("<i8i8"):unpack(whole, 41)
    local killed = patched(whole, 48, ("<i8"):pack(0)):sub(1, start + size)
    for _, bytes in ipairs { whole:sub(1, start + size - 20), killed } do
      local path = scratch.file("perf.data", bytes)
      assert.same({ "Game+0x1010" }, lines(bl.open(path).samples, "symbol"))
      assert.matches("cut off.*describes its tracepoints", warnings_of(path))
    end
  end)

  it("is reported when not one record is left", function()
    local start = ("<i8"):unpack(whole, 41)
    local path = scratch.file("perf.data", whole:sub(1, start + 4))
    assert.equal(0, cli.json({ "trace", "analyze", path }).overview.counts.records)
  end)

  it("goes on after a damaged stretch", function()
    local bytes = recordings.bytes(busy)
    local tr = assert(bl.open(scratch.file("perf.data", patched(bytes, 500000, ("\0"):rep(40000)))))
    assert.near(40000, tr.info.counts.skipped_bytes, 8000)
    assert.is_true(#tr.cswitch > 15500 and #tr.cswitch < 16000)
  end)

  it("is read or refused whichever byte is wrong", function()
    local read, path = 0, scratch.file "perf.data"
    for offset = 0, #whole - 1, 7 do
      require("benchlab.system.output").save(
        path,
        patched(whole, offset, offset % 2 == 0 and "\xFF" or "\1")
      )
      local tr, message = bl.open(path)
      assert.is_true(tr ~= nil or message:find(path, 1, true) ~= nil, message)
      read = read + (tr and 1 or 0)
    end
    assert.is_true(read > #whole / 10)
  end)
end)
