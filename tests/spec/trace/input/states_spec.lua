local traces = require "tests.support.traces"

local MS, READY, RUNNING, WAITING = traces.MS, traces.READY, traces.RUNNING, traces.WAITING

local function states(tr, tid, columns)
  return traces.lines(
    tr.states:where("thread.tid == $tid", { tid = tid }),
    "ts // 1ms, dur // 1ms, state, " .. columns
  )
end

describe("thread states", function()
  it("run from wakes, preemptions and switches", function()
    local tr = traces.open(function(w)
      w:switch(0, 1 * MS, 0, 10, RUNNING, 0)
      w:switch(1, 1 * MS, 0, 20, RUNNING, 0)
      w:switch(0, 2 * MS, 10, 0, WAITING, traces.USER_REQUEST)
      w:ready(1, 5 * MS, 10)
      w:switch(0, 7 * MS, 0, 10, RUNNING, 0)
      w:stack(0, 7 * MS, 10, w:frames { 0x77 })
      w:switch(0, 8 * MS, 10, 30, READY, traces.PREEMPTED)
      w:switch(1, 12 * MS, 20, 10, WAITING, traces.DELAY)
      w:switch(1, 13 * MS, 10, 0, traces.TERMINATED, 0)
    end)
    assert.same({
      "1 1 running 0 - - - -",
      "2 3 waiting 0 UserRequest 20 - 0x77",
      "5 2 ready 0 - 20 - 0x77",
      "7 1 running 0 - - - 0x77",
      "8 4 ready 0 WrPreempted - 30 -",
      "12 1 running 1 - - - -",
    }, states(tr, 10, "cpu, reason, waker.tid, preemptor.tid, stack"))
  end)

  it("give a wake from a DPC to its driver, not to the thread under it", function()
    for _, flags in ipairs { 0, 1 } do
      local tr = traces.open(function(w)
        w:image(0, "first_rundown", 0, -0x1000, 0x1000, "\\storport.sys")
        w:switch(0, 1 * MS, 10, 20, WAITING, 0)
        w:ready(0, 3 * MS, 10, flags)
        w:interrupt(0, 2 * MS, 2 * MS, "dpc", -0x800)
        w:switch(0, 5 * MS, 20, 10, WAITING, 0)
      end)
      assert.equal("1 2 waiting - storport.sys", states(tr, 10, "waker, driver")[1])
    end
  end)

  it("are unknown where switches are missing", function()
    local tr = traces.open(function(w)
      w:switch(0, 1 * MS, 0, 10, RUNNING, 0)
      w:switch(0, 3 * MS, 20, 0, WAITING, 0)
      w:switch(0, 4 * MS, 0, 10, RUNNING, 0)
      w:switch(0, 5 * MS, 10, 0, WAITING, 0)
      w:switch(1, 8 * MS, 10, 30, WAITING, 0)
      w:switch(0, 9 * MS, 0, 20, RUNNING, 0)
    end)
    assert.same(
      { "1 3 unknown -", "4 1 running 0", "5 3 unknown -", "8 1 waiting 1" },
      states(tr, 10, "cpu")
    )
    assert.same({ "8 1 unknown -" }, states(tr, 30, "cpu"))
  end)

  it("keep a thread waiting until its stack, or its process, is paged in", function()
    for _, flag in ipairs { 2, 4 } do
      local tr = traces.open(function(w)
        w:switch(0, 1 * MS, 10, 20, WAITING, 0)
        w:ready(0, 2 * MS, 10, flag)
        w:switch(0, 3 * MS, 20, 30, WAITING, 0)
        w:ready(0, 4 * MS, 10)
        w:switch(0, 5 * MS, 30, 10, WAITING, 0)
      end)
      assert.same(
        { "1 3 waiting 20", "4 1 ready 20" },
        { table.unpack(states(tr, 10, "waker.tid"), 1, 2) }
      )
    end
  end)

  it("count a thread as ready in every state from which it can still run", function()
    for left, expected in ipairs {
      "ready",
      "ready",
      "ready",
      "running",
      "waiting",
      "waiting",
      "ready",
    } do
      local tr = traces.open(function(w)
        w:switch(0, 1 * MS, 10, 20, left, 0)
        w:switch(0, 2 * MS, 20, 10, WAITING, 0)
        w:switch(0, 3 * MS, 10, 20, WAITING, 0)
      end)
      assert.equal(expected, tr.states:where "thread.tid == 10"[1].state, left)
    end
  end)

  it("follow a thread that moves to a lower CPU on one tick", function()
    local tr = traces.open(function(w)
      w:switch(1, 1 * MS, 0, 10, RUNNING, 0)
      w:switch(0, 1 * MS, 20, 0, WAITING, 0)
      w:switch(0, 3 * MS, 0, 10, RUNNING, 0)
      w:switch(1, 3 * MS, 10, 0, READY, 0)
      w:switch(0, 6 * MS, 10, 0, traces.TERMINATED, 0)
    end)
    assert.same({ "1 2 running 1", "3 3 running 0" }, states(tr, 10, "cpu"))
  end)
end)

describe("frames", function()
  local game = { pid = 40, tid = 44 }

  it("run from present to present of one swap chain, without test presents", function()
    local tr = traces.open(function(w)
      for _, call in ipairs {
        { 1, 0xA, 0 },
        { 3, 0xB, 0 },
        { 5, 0xA, 1 },
        { 9, 0xA, 0 },
        { 13, 0xB, 0 },
      } do
        w:event(0, call[1] * MS, "dxgi", 42, game, w:pack("PI4", call[2], call[3]))
        w:event(0, call[1] * MS + 100, "dxgkrnl", 184, game, w:pack("I4P", 1, 0x55))
        w:event(0, (call[1] + 1) * MS, "dxgi", 43, game, w:pack("I4", 0))
      end
    end)
    assert.same(
      { "1 8 10 1", "3 10 11 1" },
      traces.lines(tr.frames, "ts // 1ms, dur // 1ms, swap_chain, in_present // 1ms")
    )
    assert.equal(4, tr.info.counts.presents)
  end)

  it("are dropped when Present fails, or says that nothing is shown", function()
    local tr = traces.open(function(w)
      for i, result in ipairs { 0, 0x887A0005, 0x087A0001, 0x087A0005, 0x087A0008, 0x08760878, 1 } do
        w:event(0, i * MS, "dxgi", 42, game, w:pack("PI4", 0xA, 0))
        w:event(0, i * MS + 100, "dxgi", 43, game, w:pack("I4", result))
      end
    end)
    assert.same({ false, true, true, true, true, true, false }, tr.presents:values "dropped")
  end)

  -- Process 40 submits at 2 and process 50 at 1, and the packets end at 6 and 4.
  local function gpu_busy(describe_contexts, first_id, last_id)
    local tr = traces.open(function(w)
      describe_contexts(w)
      w:event(0, 0, "dxgkrnl", 184, game, w:pack("I4P", 1, 0x55))
      for _, packet in ipairs { { 1, 50, 0x500 }, { 2, 40, 0x400 } } do
        local sender = { pid = packet[2], tid = packet[2] + 4 }
        w:event(0, packet[1] * MS, "dxgkrnl", 178, sender, w:pack("PI4I4", packet[3], 0, 7))
        w:event(
          0,
          packet[1] * MS,
          "dxgkrnl",
          first_id,
          { pid = 4, tid = 8 },
          w:pack("Pc20I4", packet[3], "", 7)
        )
      end
      for _, packet in ipairs { { 4, 0x500 }, { 6, 0x400 } } do
        w:event(
          0,
          packet[1] * MS,
          "dxgkrnl",
          last_id,
          { pid = 0, tid = 0 },
          w:pack("PI4I4I4I4", packet[2], 0, 7, 0, 7)
        )
      end
      w:event(0, 9 * MS, "dxgkrnl", 184, game, w:pack("I4P", 1, 0x55))
    end)
    return { tr.frames[1].gpu_busy // MS, tr.info.approximate_gpu }
  end

  local function contexts_on(nodes)
    return function(w)
      w:event(0, 0, "dxgkrnl", 29, game, w:pack("PPI4P", 0, 0xAD, 0, 0xDE))
      for context, node in pairs(nodes) do
        w:event(
          0,
          0,
          "dxgkrnl",
          32,
          { pid = 9, tid = 9 },
          w:pack("PI4c28P", 0xDE, node, "", context)
        )
      end
    end
  end

  it("leave out of GPU time the wait behind another process on the same engine", function()
    assert.same({ 2, false }, gpu_busy(contexts_on { [0x400] = 0, [0x500] = 0 }, 175, 177))
    assert.same({ 4, false }, gpu_busy(contexts_on { [0x400] = 0, [0x500] = 1 }, 175, 177))
  end)

  it("have approximate GPU time without context events", function()
    assert.same({ 4, true }, gpu_busy(function() end, 175, 177))
  end)

  it("have GPU time from the queues' own events under hardware scheduling", function()
    local function queues(w)
      for _, queue in ipairs { 0x400, 0x500 } do
        w:event(0, 0, "dxgkrnl", 424, game, w:pack("PPP", queue + 1, 0, queue))
      end
    end
    assert.same({ 4, false }, gpu_busy(queues, 999, 180))
  end)
end)
