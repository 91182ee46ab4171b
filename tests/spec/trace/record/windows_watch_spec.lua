-- Whole watches, in the Windows build, against the stand-in for ETW. Every ring that it saves holds the
-- whole of a simulated game.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local core = require "benchlab.core.recorder"
local etw = require "tests.support.etw"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local pack_guid = require "benchlab.trace.pack_guid"
local platform = require "tests.support.platform"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

if not platform.WINDOWS then return end

local MS, ZERO = traces.MS, 500000000000
local DXGI, D3D9 = "ca11c036-0102-4a2d-a6ad-f03cfed5d3c9", "783aca0a-790e-4d7f-8451-aa850511c6b9"
local DXGKRNL = "802ec45a-1e99-4b83-9920-87c98277ba9d"

local machine, game, pid

-- An EVENT_HEADER and its payload, for the stand-in's real-time session.
local function event(ts, provider, id, thread, payload, is_32_bit)
  local ticks, flags = (ZERO + ts) // 100, is_32_bit and 0x20 or 0x40
  local fields = { #payload, flags, thread.tid, thread.pid, ticks, pack_guid(provider), id, "" }
  return ("<I4I4I4I4i8c16I2c38"):pack(table.unpack(fields)) .. payload
end

local function watch(env, ...)
  env.STAND_IN_PROCESSES = env.STAND_IN_PROCESSES
    or ("{ [%d] = seconds < 8 and { parent = 1, name = 'demo-game.exe' } or nil }"):format(pid)
  return machine:capture("watch", env, ...)
end

local function report()
  return json.read(machine.folder .. "/report.json")
end

local function causes()
  local found = {}
  for i, entry in ipairs(report().explain) do
    found[i] = entry.cause .. " " .. tostring(entry.culprit or "-")
  end
  return table.concat(found, ", ")
end

describe("a watch on Windows", function()
  local BOTH = "drivers ndis.sys, contention virus-scan.exe"

  setup(function()
    local STALLS = { [150] = { { "preempt", 30 * MS } }, [650] = { { "storm", 40 * MS } } }
    local path = traces.game {
      frames = 850,
      stalls = function(frame)
        return STALLS[frame]
      end,
    }
    -- Another session stamps the same event a little later.
    local live = {}
    for row in assert(bl.open(path)).presents:rows() do
      pid = row.process.pid
      local thread = { pid = pid, tid = row.thread.tid }
      live[#live + 1] = event(row.ts + 300, DXGI, 42, thread, ("<i8I4"):pack(row.swap_chain, 0))
        .. event(row.ts + row.dur, DXGI, 43, thread, "\0\0\0\0")
    end
    game = {
      ["kernel.etl"] = files.read(path),
      ["graphics.etl"] = files.read(traces.file(function() end)),
      ["rundown.etl"] = files.read((traces.game { frames = 0 })),
      live = table.concat(live),
    }
  end)

  before_each(function()
    machine = etw.machine(game)
  end)

  it("saves its rings at each hitch, and explains the run from them", function()
    local result = watch({ STAND_IN_GUARD = "1" }, "--process=Demo-Game")
    assert.same({ 0, "" }, { result.status, machine:sessions() }, result.err)
    local CLIP =
      "start rundown; flags rundown; stop rundown; providers; save kernel; save graphics; "
    assert.equal(
      "start kernel; start graphics; start names; flags names; stacks kernel; flags kernel; providers; "
        .. ("start live; consume; providers; " .. CLIP .. CLIP .. CLIP)
        .. "stop live; stop graphics; stop kernel; stop names",
      machine:calls()
    )
    assert.matches(
      "kernel %- clock=1 mode=2000400.*stacks benchlab%-kernel ce1dbfb4/46\n",
      machine:log()
    )
    assert.equal("graphics.etl kernel.etl recording.json rundown.etl", machine:captured "clip-0001")
    assert.matches("clip%-0001: [^\n]* contention %(virus%-scan.exe%)", result.err)
    assert.equal(BOTH, causes())
    local stream = report().frames[1]
    assert.same({ "demo-game.exe", 850 }, { stream.process, stream.frames })
    assert.matches("Recorded on +Windows %d", files.read(machine.folder .. "/report.txt"))

    local clip = assert(bl.open(machine.folder .. "/clip-0002"))
    assert.same({}, clip:warnings())
    local listed = bl.open(machine.state .. "/rundown.etl")
    assert.equal(#listed.cswitch, #clip.cswitch:where "ts < 0")
    assert(#clip.frames < 850 / 3)
  end)

  it("names threads from a session of its start, once anti-cheat forbids new ones", function()
    local result =
      watch({ STAND_IN_AT = "io.open(state .. '/anti-cheat', 'w'):close()" }, "--pid", pid)
    assert.same({ 0, "", BOTH }, { result.status, machine:sessions(), causes() })
  end)

  it(
    "saves a clip at the key, and takes a frame that its own saving delayed for no hitch",
    function()
      local never = scratch.file("never.lua", "return function() end")
      local PRESS = "pressed = pressed or seconds >= 3 and io.open(state .. '/key', 'w'):close()"
      watch({ STAND_IN_AT = PRESS }, "--pid", pid, "--trigger", never)
      local clips = json.read(machine.folder .. "/run.json").clips
      assert.equal(1, #clips)
      assert(clips[1].from_ns <= 2000 * MS and clips[1].to_ns >= 3000 * MS)

      local writer = { saving = { ts = 10000 * MS, dur = 500 * MS } }
      local queue = require "benchlab.trace.watch.clips" { writer = writer }
      queue:want(10400 * MS, 200 * MS, 190 * MS)
      assert.is_nil(queue.next)
      queue:want(10600 * MS, 200 * MS, 190 * MS)
      assert.equal(10000 * MS, queue.next.from)
    end
  )

  it(
    "logs each kind of present of a game and its children, and no test, failure or echo",
    function()
      local live = {}
      for i = 1, 3 do
        local ts, dxgi, child = i * 10 * MS, { pid = 8, tid = 1 }, { pid = 12, tid = 2 }
        local vulkan, flipping, other =
          { pid = 16, tid = 3 }, { pid = 16, tid = 4 }, { pid = 20, tid = 5 }
        local window = ("<I4i8"):pack(0, 0x77)
        live[i] = event(ts, DXGI, 42, dxgi, ("<i8I4"):pack(1, 1)) -- a test
          .. event(ts + 100, DXGI, 43, dxgi, "\0\0\0\0")
          .. event(ts + 200, DXGI, 42, dxgi, ("<i8I4"):pack(1, 8))
          .. event(ts + 300, DXGI, 43, dxgi, ("<I4"):pack(0x887A000A))
          .. event(ts + 400, DXGI, 42, dxgi, ("<i8I4"):pack(1, 0))
          .. event(ts + 500, DXGKRNL, 184, dxgi, window)
          .. event(ts + 600, DXGI, 43, dxgi, ("<I4"):pack(0x087A0001))
          .. event(ts + 700, DXGKRNL, 184, { pid = 8, tid = 9 }, window)
          .. event(ts, D3D9, 1, child, ("<I4I4"):pack(2, 1), true)
          .. event(ts + 900, D3D9, 2, child, "\0\0\0\0", true)
          .. event(ts, DXGKRNL, 184, vulkan, window)
          .. event(ts, DXGKRNL, 252, flipping, ("<I4I4"):pack(3, 0))
          .. event(ts + 100, DXGKRNL, 252, flipping, ("<I4I4"):pack(3, 1))
          .. event(ts + 300, DXGKRNL, 184, flipping, window)
          .. event(ts, DXGI, 42, other, ("<i8I4"):pack(5, 0))
          .. event(ts, DXGI, 42, dxgi, "")
      end
      output.save(machine.state .. "/live", table.concat(live))
      -- The browser's parent ended long ago.
      local PROCESSES = [[seconds > 1 and {} or { [8] = { parent = 4, name = "a.exe" },
      [12] = seconds > 0 and { parent = 8, name = "b.exe" } or nil,
      [16] = seconds > 0 and { parent = 12, name = "c.exe" } or nil,
      [20] = { parent = 8, name = "browser.exe" } }]]
      assert.equal(0, watch({ STAND_IN_PROCESSES = PROCESSES }, "--process=a.exe").status)
      local streams = bl.open(machine.folder).presents
        :group("name = process.name, api, swap_chain", "n = count(), dur = max(dur)")
        :sort "name, swap_chain"
      assert.same({
        "a.exe dxgi 1 3 200",
        "b.exe d3d9 2 3 900",
        "c.exe kernel 3 3 300",
        "c.exe kernel 119 3 0",
      }, traces.lines(streams, "name, api, swap_chain, n, dur"))
    end
  )

  it("launches a game once its sessions are open, and exits with the game's status", function()
    os.remove(machine.state .. "/live")
    local env = { STAND_IN_KEY_TAKEN = "1" }
    local result = machine:capture("watch", env, "--", "cmd", "/c", "exit", "7")
    assert.same({ 7, "" }, { result.status, machine:sessions() })
    assert.matches("runs as an administrator.*another program has Ctrl%+Shift%+F9", result.err)
  end)

  it("goes on logging frames when a ring cannot be saved", function()
    local result = watch({ STAND_IN_FAIL = "save", STAND_IN_ERROR = 112 }, "--pid", pid)
    assert.matches("the disk is full[^\n]*; no more clips are saved", result.err)
    assert.matches(
      "save kernel; stop graphics; stop kernel; stop names; stop live$",
      machine:calls()
    )
    assert.same({ 0, "", 850 }, { result.status, machine:sessions(), report().frames[1].frames })
  end)

  for step, words in pairs {
    ["start benchlab-kernel"] = "anti%-cheat",
    ["start benchlab-names"] = "anti%-cheat",
    ["flags benchlab-kernel"] = "cannot enable the kernel's events",
    consume = "cannot read the session benchlab%-live",
  } do
    it("leaves no session and no folder when this fails: " .. step, function()
      local result = watch({ STAND_IN_FAIL = step }, "--pid", pid)
      assert.same(
        { 2, "", "" },
        { result.status, machine:sessions(), etw.listing(machine.captures) }
      )
      assert.matches(words, result.err)
    end)
  end

  it("has its sessions stopped at Ctrl-C, and when it is killed", function()
    assert.equal(0, watch({ STAND_IN_STOP = "consume" }, "--process=later.exe").status)
    assert.equal("", machine:sessions())
    files.remove(machine.folder)
    assert.equal(
      9,
      watch({ STAND_IN_GUARD = "1", STAND_IN_AT = "os.exit(9)" }, "--pid", pid).status
    )
    assert(platform.await(function()
      return machine:sessions() == ""
    end))
  end)

  it("refuses what it cannot watch, and leaves another benchlab's sessions alone", function()
    assert.matches("there is no process 3", watch({}, "--pid=3").err)
    assert.matches("Run as administrator", watch({ STAND_IN_USER = "1" }, "--pid", pid).err)
    assert.matches("COMMAND, %-%-process EXE or", cli.refusal { "trace", "watch" })
    output.save(machine.state .. "/session-benchlab-kernel", "")
    assert.matches("another benchlab", watch({}, "--pid", pid).err)
    assert.equal("benchlab-kernel", machine:sessions())
  end)

  it("has a key that one program at a time can have", function()
    assert.same({ true, false }, { core.register_hotkey(9), core.register_hotkey(9) })
    assert.is_false(core.clip_requested())
  end)

  it("lists this process among all", function()
    local names = {}
    for _, found in pairs(core.processes()) do
      names[found.name] = found.parent
    end
    assert.is_number(names["benchlab.exe"])
  end)
end)

describe("a saved ring", function()
  local trim = require "benchlab.trace.watch.windows.trim"

  -- CPU 0 is busy, and has lost its first buffers. CPU 1 has had one buffer all along.
  local function wrapped()
    local buffers = traces.buffers(function(w)
      for i = 1, 400 do
        w:switch(0, i * MS, i % 2, 1 - i % 2, traces.WAITING, 0)
      end
      w:switch(1, 5 * MS, 0, 7, traces.WAITING, 0)
      w:switch(1, 399 * MS, 7, 0, traces.WAITING, 0)
    end, { buffer_size = 1072 })
    local ring = { buffers[1], table.unpack(buffers, 12) }
    table.move(buffers, 6, 11, #ring + 1, ring)
    return scratch.file("kernel.etl", table.concat(ring)), #ring * 1072
  end

  it("is cut at the moment that is wanted, or else where nothing is missing any more", function()
    for wanted, expected in pairs { [300] = 300, [50] = 126 } do
      local path, size = wrapped()
      assert.equal(ZERO + expected * MS, trim({ [path] = size }, ZERO + wanted * MS))
      local tr = assert(bl.open(path))
      assert.same(
        { expected * MS, 402 - expected, {} },
        { tr.cswitch[1].ts, #tr.cswitch, tr:warnings() }
      )
    end
  end)
end)
