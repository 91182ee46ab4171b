-- The ways in which real games on Linux mislead a simple reading, each on a simulated trace.

local cli = require "tests.support.cli"
local files = require "benchlab.files"
local linux_game = require "tests.support.linux_game"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"

local explain, MS = linux_game.explain, 1000

local function assert_cause(cause, culprit, found)
  assert.same({ cause, culprit }, { found.cause, found.culprit }, found.says)
end

-- The explanation of one stall, which is given the game and its render thread.
local function explain_stall(stall, options)
  return explain(function(g)
    if options and options.has_load then g:add_load() end
    g:play(function()
      stall(g, g.render)
    end)
  end, options)
end

describe("beside a steady load,", function()
  local LOADED = { has_load = true }

  it("more work is the cause, and not the load", function()
    local found = explain_stall(function(g, render)
      g:run(render, 30 * MS, "libphysics.so")
    end, LOADED)
    assert_cause("cpu_bound", "libphysics.so", found)
    assert.same({}, found.also)
    assert.matches("usual share of the CPU", found.says)
  end)

  it("a busy thread is the cause", function()
    assert_cause(
      "blocked",
      "physics",
      explain_stall(function(g, render)
        local physics = g:thread(41, "physics", 0)
        g:hand_over(render, physics, function()
          g:run(physics, 30 * MS)
        end)
      end, LOADED)
    )
  end)

  it("reads are the cause, though the thread waits its turn after each", function()
    assert_cause(
      "disk_io",
      nil,
      explain_stall(function(g, render)
        g.wake_delay = 3 * MS
        for _ = 1, 15 do
          g:transfer(render, "R", nil, 300)
        end
      end, LOADED)
    )
  end)

  it(
    "work is the cause in a capped game too, whose ordinary frames never wait for the CPU",
    function()
      local found = explain(function(g)
        g:add_load()
        g:play(function()
          g:run(g.render, 30 * MS)
        end, function()
          g:pass(1500)
          g:wait(g.render, "sleep", 8 * MS)
        end)
      end)
      assert_cause("cpu_bound", "game", found)
      assert.same({}, found.also)
    end
  )

  it(
    "a newcomer is still contention, and so is the load when it takes more than its share",
    function()
      assert_cause(
        "contention",
        "backup",
        explain_stall(function(g, render)
          g:preempt(render, g:thread(70, "backup", 0), 30 * MS)
        end, LOADED)
      )
      assert_cause(
        "contention",
        "load",
        explain_stall(function(g, render)
          g:preempt(render, g.load, 30 * MS)
        end, LOADED)
      )
    end
  )

  it("a newcomer is the culprit even if the load has more of the time", function()
    assert_cause(
      "contention",
      "backup",
      explain_stall(function(g, render)
        g:preempt(render, g:thread(70, "backup", 0), 20 * MS)
        g:preempt(render, g.load, 30 * MS)
      end, LOADED)
    )
  end)
end)

describe("the work of a frame", function()
  local function explain_among_modules(stall)
    return explain(function(g)
      g:play(function()
        stall(g, g.render)
      end, function()
        g:run(g.render, 12 * MS, "libgallium.so")
        g:run(g.render, 3 * MS)
      end)
    end)
  end

  it("is blamed on the module that grew, and not on the one with most samples", function()
    assert_cause(
      "cpu_bound",
      "libai.so",
      explain_among_modules(function(g, render)
        g:run(render, 9 * MS, "libai.so")
      end)
    )
  end)

  it("counts for less where it varies anyway than something new does", function()
    assert_cause(
      "sleep",
      nil,
      explain(function(g)
        g:play(function()
          g:run(g.render, 6 * MS)
          g:wait(g.render, "sleep", 8 * MS)
        end, function(number)
          g:run(g.render, (number % 2 == 0 and 16 or 10) * MS)
        end)
      end)
    )
  end)

  it("is no compile when the driver merely has its usual share of a longer frame", function()
    local found = explain_among_modules(function(g, render)
      g:run(render, 120 * MS, "libgallium.so")
      g:run(render, 25 * MS)
    end)
    assert_cause("cpu_bound", "libgallium.so", found)
    assert.matches("mix of code is as usual", found.says)
  end)

  it("is a compile when the driver grows beside a compiler, or alone for long", function()
    assert_cause(
      "shader_compile",
      "libLLVM-15.so.1",
      explain_among_modules(function(g, render)
        g:run(render, 9 * MS, "libLLVM-15.so.1")
        g:run(render, 7 * MS, "libgallium.so")
      end)
    )
    assert_cause(
      "shader_compile",
      "libgallium.so",
      explain_among_modules(function(g, render)
        g:run(render, 60 * MS, "libgallium.so")
      end)
    )
  end)

  it("is no compile in a software renderer alone", function()
    assert_cause(
      "cpu_bound",
      "swrast_dri.so",
      explain_stall(function(g, render)
        g:run(render, 60 * MS, "swrast_dri.so")
      end)
    )
  end)

  it("has no culprit when the samples are too few to tell", function()
    local found = explain_stall(function(g, render)
      for _, module in ipairs { "a.so", "b.so", "c.so" } do
        g:run(render, MS, module)
      end
    end)
    assert_cause("cpu_bound", nil, found)
    assert.matches("too few", found.says)
  end)

  it("is not blamed on a module when the whole machine stalled", function()
    local found = explain_stall(function(g)
      g.now = g.now + 40 * MS
    end)
    assert_cause("cpu_bound", nil, found)
    assert.matches("machine itself may have stalled", found.says)
  end)

  it(
    "is soft faults in the module that touched the memory, whatever recording them costs",
    function()
      local found = explain_stall(function(g, render)
        g:run(render, 20 * MS, "perf_swevent_event", "asm_exc_page_fault", "libimage.so")
        g:run(render, 10 * MS, "clear_page", "asm_exc_page_fault", "libimage.so")
      end)
      assert_cause("soft_faults", "libimage.so", found)
      assert.equal("[kernel]!clear_page", found.functions[1].symbol)
      assert.not_matches("perf_swevent", require("benchlab.json").compact(found.functions))
    end
  )

  it("is soft faults while memset clears the pages that it has just been given", function()
    local found = explain_stall(function(g, render)
      g:run(render, 10 * MS, "clear_page", "asm_exc_page_fault", "libc.so.6")
      g:run(render, 14 * MS, "libc.so.6")
    end)
    assert_cause("soft_faults", "libc.so.6", found)
  end)

  it("is the kernel's for its caller when that is no fault and no file", function()
    local found = explain_stall(function(g, render)
      g:run(render, 20 * MS, "copy_to_user", "libnet.so")
    end)
    assert_cause("cpu_bound", "[kernel]", found)
    assert.matches("called from libnet.so", found.says)
  end)
end)

describe("culprits of one name", function()
  it("are added up, be they processes or the threads of a pool", function()
    assert_cause(
      "contention",
      "cc1",
      explain_stall(function(g, render)
        for pid = 100, 170, 10 do
          g:preempt(render, g:thread(pid, "cc1", 0), 4 * MS)
        end
        g:preempt(render, g:thread(70, "backup", 0), 6 * MS)
      end)
    )
    assert_cause(
      "blocked",
      "worker4",
      explain_stall(function(g, render)
        for i, time in ipairs { 6, 6, 6, 7, 9 } do
          local thread = g:thread(40 + i, i == 5 and "audio" or "worker" .. i, 1)
          g:hand_over(render, thread, function()
            g:run(thread, time * MS)
          end)
        end
      end)
    )
  end)
end)

describe("the recorder", function()
  it("is not any program with a name like its own", function()
    assert_cause(
      "contention",
      "perf_test",
      explain_stall(function(g, render)
        g:preempt(render, g:thread(70, "perf_test", 0), 20 * MS)
      end)
    )
  end)

  it("is never the culprit", function()
    for _, found in ipairs {
      explain_stall(function(g, render)
        g:preempt(render, g:thread(70, "perf", 0), 20 * MS)
      end),
      explain_stall(function(g, render)
        g:run(render, 20 * MS, "copy_to_user", "perf_swevent_event", "game")
      end),
    } do
      assert_cause("unexplained", nil, found)
      assert.matches("the recording itself", found.says)
    end
  end)
end)

describe("a stop", function()
  for reason, culprit in pairs { stopped = "signal", traced = "debugger", frozen = "cgroup" } do
    it("by a " .. culprit .. " is not the sleep of whoever ends it", function()
      local found = explain_stall(function(g, render)
        local sender = g:thread(70, "limiter", 1)
        g:switch(1, sender)
        g:block(render, reason)
        g:wait(sender, "sleep", 40 * MS)
        g:wake(render, sender)
      end)
      assert_cause("stopped", culprit, found)
      assert.matches("until limiter", found.says)
    end)
  end

  it("by the old freezer is a sleep that another process ends", function()
    assert_cause(
      "stopped",
      "cgroup",
      explain_stall(function(g, render)
        g:wait(render, "sleep", 40 * MS, g:thread(70, "docker", 1))
      end)
    )
  end)

  it("by a quota leaves the CPU idle, or is noted by the recorder", function()
    assert_cause(
      "stopped",
      "cgroup",
      explain_stall(function(g, render)
        g:preempt(render, nil, 40 * MS)
      end)
    )
    assert_cause(
      "stopped",
      "cgroup",
      explain_stall(function(g, render)
        g:preempt(render, g.load, 40 * MS)
        local now = recordings.at(g.now, 0).ts
        g.context = { throttles = { { from = now - 20e6, to = now + 30e6, lost = 40e6 } } }
      end, { has_load = true })
    )
  end)
end)

describe("a read or a sync", function()
  local function name(g, inode, path, from)
    g.context = g.context or { files = {} }
    local id = ("[inode %d on 8:0]"):format(inode)
    table.insert(g.context.files, { id = id, path = path, from = recordings.at(from, 0).ts })
  end

  it("names its file", function()
    for kind, verb in pairs { R = "reading", WS = "writing" } do
      local found = explain_stall(function(g, render)
        name(g, 12, "/games/level.pak", 0)
        g:transfer(render, kind, 12, 20 * MS)
      end)
      assert_cause("disk_io", "level.pak", found)
      assert.matches(verb .. " level.pak", found.says)
    end
  end)

  it("names the file that had the inode at the time", function()
    assert_cause(
      "disk_io",
      "second.sav",
      explain_stall(function(g, render)
        name(g, 12, "/first.sav", 0)
        name(g, 12, "/second.sav", g.now - MS)
        g:transfer(render, "WS", 12, 20 * MS)
        name(g, 12, "/third.sav", g.now + MS)
      end)
    )
  end)

  it("names no file that was not recorded, or that the thread used long before", function()
    assert_cause(
      "disk_io",
      nil,
      explain_stall(function(g, render)
        g:transfer(render, "R", 12, 20 * MS)
      end)
    )
    assert_cause(
      "disk_io",
      nil,
      explain(function(g)
        name(g, 12, "/games/level.pak", 0)
        g:transfer(g.render, "R", 12, 100)
        g:play(function()
          g:transfer(g.render, "R", nil, 20 * MS)
        end)
      end)
    )
  end)

  it("is the cause on a disk so fast that the thread mostly runs", function()
    assert_cause(
      "disk_io",
      "level.pak",
      explain_stall(function(g, render)
        name(g, 12, "/games/level.pak", 0)
        for _ = 1, 30 do
          g:run(render, 900, "copy_to_user", "ext4_file_read_iter", "libc.so.6")
          g:transfer(render, "R", 12, 100)
        end
      end)
    )
  end)

  it("is not the cause when the page cache has it all", function()
    assert_cause(
      "cpu_bound",
      "[kernel]",
      explain_stall(function(g, render)
        g:run(render, 30 * MS, "copy_to_user", "ext4_file_read_iter", "libc.so.6")
      end)
    )
  end)

  it("is still explained when context.json is damaged", function()
    local folder = linux_game.record(function(g)
      g:play(function()
        g:transfer(g.render, "R", 12, 20 * MS)
      end)
    end)
    require("benchlab.output").save(folder .. "/context.json", '{"files": [')
    local report = cli.json { "trace", "analyze", folder }
    assert.equal("disk_io", report.explain[1].cause)
    assert.matches("context.json:1: not valid JSON.*files have no names", report.warnings[1])
  end)
end)

describe("a wait", function()
  it("is followed into another process", function()
    local found = explain_stall(function(g, render)
      local server = g:thread(70, "Xorg", 1)
      g:hand_over(render, server, function()
        g:run(server, 20 * MS)
      end)
    end)
    assert_cause("blocked", "Xorg", found)
    assert.same({ "Xorg" }, found.via)
  end)

  it(
    "need not begin: on one CPU, the thread that was given the work takes the CPU at once",
    function()
      assert_cause(
        "blocked",
        "physics",
        explain_stall(function(g, render)
          local physics = g:thread(41, "physics", 0)
          g:make_ready(physics, render)
          g:switch(0, physics)
          g:pass(5 * MS)
          g:switch(0, render, "futex")
        end)
      )
    end
  )

  it("is no excess when work only moves between the threads of a pool", function()
    local found = explain(function(g)
      local pool =
        { g:thread(41, "worker1", 1), g:thread(42, "worker2", 2), g:thread(43, "worker3", 3) }
      g:play(function()
        g:wait(g.render, "sleep", 6 * MS)
      end, function(number)
        local worker = pool[number % 3 + 1]
        g:hand_over(g.render, worker, function()
          g:run(worker, 12 * MS)
        end)
      end)
    end)
    assert_cause("sleep", nil, found)
    assert.same({}, found.also)
  end)

  it("that times out is no sleep in a native program", function()
    local found = explain_stall(function(g, render)
      g:wait(render, "poll", 20 * MS)
    end)
    assert_cause("waiting", "poll", found)
    assert.matches("timed out", found.says)
  end)
end)

describe("under Wine,", function()
  local function start_wine(g)
    g:address(g.render, "ntdll.so")
    local server = g:thread(70, "wineserver64", 3)
    g:switch(3, server)
    g:block(server, "poll")
    return server
  end

  -- The server is woken by a client, or else by its timer, and wakes a thread.
  local function relay(g, server, client, thread)
    g:wake(server, client)
    if thread then g:wake(thread, server) end
    g:block(server, "poll")
  end

  it("a wait is followed through wineserver, past the other clients that it served", function()
    local found = explain(function(g)
      local server, physics = start_wine(g), g:thread(41, "physics", 1)
      local other = g:thread(80, "explorer.exe", 2)
      g:switch(2, other)
      g:play(function()
        g:block(g.render, "pipe")
        g:switch(1, physics)
        g:pass(30 * MS)
        relay(g, server, other)
        g:pass(2 * MS)
        relay(g, server, physics, g.render)
        g:block(physics, "pipe")
      end)
    end)
    assert_cause("blocked", "physics", found)
    assert.same({ { "physics" }, {} }, { found.via, found.also })
  end)

  it("Sleep and a wait that times out are sleeps", function()
    assert_cause(
      "sleep",
      nil,
      explain_stall(function(g, render)
        start_wine(g)
        g:wait(render, "poll", 20 * MS)
      end)
    )
    assert_cause(
      "sleep",
      nil,
      explain_stall(function(g, render)
        local server = start_wine(g)
        g:block(render, "pipe")
        g:pass(20 * MS)
        relay(g, server, nil, render)
      end)
    )
  end)

  it("the thread that presents is not busy while it polls for the game's commands", function()
    local found = explain(function(g)
      start_wine(g)
      local main, stream = g.render, g:thread(42, "wined3d_cs", 1)
      g:switch(1, stream)
      g.render = stream
      g:play(function()
        stream.code, stream.is_spinning = { "wined3d.dll" }, true
        g:wait(main, "poll", 40 * MS)
      end, function()
        stream.code, stream.is_spinning = { "wined3d.dll" }, true
        g:run(main, 4 * MS, "d3d9.dll")
        stream.is_spinning = false
        g:run(stream, 2 * MS)
      end)
    end)
    assert_cause("sleep", nil, found)
    assert.same({ "game" }, found.via)
  end)

  it("that thread waits for the game even when its own wait times out", function()
    assert_cause(
      "stopped",
      "debugger",
      explain(function(g)
        local server, main, stream = start_wine(g), g.render, g:thread(42, "wined3d_cs", 1)
        g:switch(1, stream)
        g.render = stream
        g:play(function()
          g:block(main, "traced")
          g:block(stream, "pipe")
          g:pass(100 * MS)
          relay(g, server, nil, stream)
          g:wake(main)
        end)
      end)
    )
  end)

  it("code that was copied from a PE file has its name, and a JIT compiler's has none", function()
    local function culprit_at(address)
      return explain_stall(function(g, render)
        local origin = recordings.at(g.now, render.tid)
        g.writer:map(origin, 0x400000, 0x1000, "/games/Game.EXE", { is_data = true })
        g.writer:map(origin, 0x401000, 0x8000, "//anon")
        g.writer:map(origin, 0x403000, 0x1000, "//anon")
        g.writer:map(origin, 0x409000, 0x8000, "//anon")
        g:run(render, 20 * MS, address)
      end).culprit
    end
    assert.same(
      { "Game.EXE", "Game.EXE", "[anon]" },
      { culprit_at(0x402000), culprit_at(0x403800), culprit_at(0x40A000) }
    )
  end)
end)

describe("a missed refresh", function()
  local REFRESH = 16667

  local function wait_for_refresh(g, reason)
    g:wait(g.render, reason, REFRESH - g.now % REFRESH - 10)
  end

  it("is blamed on the little work that caused it, and not on the wait for the next", function()
    local found = explain(function(g)
      g:play(function()
        g:run(g.render, 4 * MS, "libai.so")
      end, function()
        g:run(g.render, 14 * MS)
        wait_for_refresh(g, "sleep")
      end)
    end)
    assert.near(2 * REFRESH * 1000, found.dur_ns, 1e5)
    assert_cause("cpu_bound", "libai.so", found)
  end)

  it("is blamed on the frame before when the wait comes first in a frame", function()
    assert_cause(
      "cpu_bound",
      "libai.so",
      explain(function(g)
        g:run(g.render, 14 * MS)
        g:play(nil, function(number)
          wait_for_refresh(g, "poll")
          g:run(g.render, 14 * MS)
          if number == 30 then g:run(g.render, 4 * MS, "libai.so") end
        end)
      end)
    )
  end)

  it("is blamed on the work when there was hardly any slack", function()
    assert_cause(
      "cpu_bound",
      "libai.so",
      explain(function(g)
        g:play(function()
          g:run(g.render, 3 * MS, "libai.so")
        end, function()
          g:run(g.render, 16400)
          wait_for_refresh(g, "sleep")
        end)
      end)
    )
  end)

  it("is a sleep when nothing but a sleep grew", function()
    assert_cause(
      "sleep",
      nil,
      explain(function(g)
        g:play(function()
          g:wait(g.render, "sleep", 8 * MS)
        end, function()
          g:run(g.render, 14 * MS)
          wait_for_refresh(g, "sleep")
        end)
      end)
    )
  end)
end)

describe("an unprivileged capture", function()
  it("says what it cannot tell, and what to record, and gives no advice about vsync", function()
    local report = linux_game.report(function(g)
      g:play(function()
        g:wait(g.render, "sleep", 20 * MS)
      end, function()
        g:run(g.render, 2 * MS)
        g:wait(g.render, "poll", 5 * MS)
      end)
    end, { is_unprivileged = true })
    local found = report.explain[1]
    assert.equal("waiting", found.cause)
    assert.is_not_string(found.culprit)
    assert.matches("does not say for what", found.says)
    assert.matches("as root", found.hint)
    assert.not_matches("vsync", found.hint .. found.says .. report.frames[1].bound.says)
  end)
end)

describe("a Linux report", function()
  it("has no word of Windows", function()
    local folder = linux_game.record(function(g)
      g:play(function()
        local function event(name, values)
          g.writer:sample(name, recordings.at(g.now, g.render.tid, 0), values)
        end
        event("irq:softirq_entry", { vec = 3 })
        event("irq:irq_handler_entry", { irq = 5, name = "eth0" })
        g:pass(MS)
        event("irq:irq_handler_exit", { irq = 5 })
        g:pass(20 * MS)
        event("irq:softirq_exit", { vec = 3 })
      end)
    end)
    local page, tracks = scratch.file "page.html", scratch.file "tracks.json"
    local text = cli.ok { "trace", "analyze", folder, "--html", page, "--perfetto", tracks }
    assert.matches("drivers %(NET_RX%).*interrupts took.*softirq +NET_RX", text)
    for _, written in ipairs {
      text,
      files.read(page):gsub("<script>.-</script>", ""),
      files.read(tracks),
    } do
      for _, word in ipairs { "DPC", "ISR", "Windows", "page file", "%sisr%s" } do
        assert.not_matches(word, written)
      end
    end
  end)
end)
