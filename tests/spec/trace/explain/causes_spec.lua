-- The ways in which real games on Linux mislead a simple reading, each on a simulated trace.

local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local linux_game = require "tests.support.linux_game"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"

local assert_cause, explain_stall = linux_game.assert_cause, linux_game.explain_stall
local explain, MS = linux_game.explain, 1000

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
      assert.not_matches("perf_swevent", require("benchlab.format.json").compact(found.functions))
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
