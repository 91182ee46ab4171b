-- Hitches in which a Linux game was stopped or waiting, each on a simulated trace.

local cli = require "tests.support.cli"
local linux_game = require "tests.support.linux_game"
local recordings = require "tests.support.recordings"

local assert_cause, explain_stall = linux_game.assert_cause, linux_game.explain_stall
local explain, MS = linux_game.explain, 1000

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
    require("benchlab.system.output").save(folder .. "/context.json", '{"files": [')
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

  it("is blamed on the work when only the late frame's wait has a reason, as in a watch", function()
    local is_late = false
    local found = explain(function(g)
      g:play(function()
        g:run(g.render, 4 * MS, "libai.so")
        is_late = true
      end, function()
        g:run(g.render, 14 * MS)
        wait_for_refresh(g, is_late and "sleep" or "not recorded")
        is_late = false
      end)
    end)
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
