-- The files of release d90c604, whole. Its traces are not stored, but written again here. Its
-- SHA256SUMS has the release's own bytes, so a writer that has changed since cannot go unnoticed.

local dependencies = require "tests.support.dependencies"
local files = require "benchlab.system.files"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local STORED = "tests/released/d90c604"
local MS, K, at = traces.MS, recordings.KERNEL, recordings.at

local STATES = '{ 0x01, "S" }, { 0x02, "D" }, { 0x04, "T" }, { 0x10, "X" }, { 0x80, "I" }'
local STALLS = {
  [8] = { { "fault", 41 * MS, on = "loader" } },
  [14] = { { "read", 22 * MS } },
  [20] = { { "storm", 27 * MS } },
}

local function windows_game()
  return files.read((traces.game {
    frames = 24,
    functions = 6,
    stalls = function(frame)
      return STALLS[frame]
    end,
    etl = { cpus = 3, buffer_size = 8192 },
  }))
end

local function switch(w, us, old, new, state, stack)
  w:sample("sched:sched_switch", at(us, old, 1), {
    prev_pid = old,
    prev_comm = old == 0 and "swapper" or "Render",
    prev_prio = 120,
    prev_state = state or 0,
    next_pid = new,
    next_prio = 120,
    stack = stack,
  })
end

-- Sixteen frames, of which the ninth has a hard fault. Their presents are added to the list.
local function linux_game(w, presents)
  w:name({ ts = 0, pid = 40 }, "game")
  w:map({ ts = 0, pid = 40 }, 0x401000, 0x1000, "/games/game", { offset = 0x1000 })
  w:map(
    { ts = 0, pid = 40 },
    0x900000,
    0x8000,
    "/games/data.pak",
    { is_data = true, offset = 8192 }
  )
  w:task(at(10, 44, 1), at(10, 40, 1))
  w:name(at(20, 44, 1), "Render")
  local t = 1000
  switch(w, 500, 0, 44)
  for f = 1, 16 do
    presents[f] = { t, t + 20, 1, 44, 1 }
    w:sample("cpu-clock", at(t + 1000, 44, 1), { ip = 0x401010, stack = { 0x401010, 0x401020 } })
    if f == 9 then
      local io = { dev = 8, sector = 100, nr_sector = 16, rwbs = "RA" }
      w:sample("page-faults", at(t + 1100, 44, 1), { address = 0x901008 })
      w:sample("block:block_rq_insert", at(t + 1200, 44, 1), io)
      w:sample("block:block_rq_issue", at(t + 1250, 44, 1), io)
      switch(w, t + 1300, 44, 0, 2, { K + 0x110, K + 0x310, K + 0x410, 0x401030 })
      t = t + 30000
      w:sample("irq:irq_handler_entry", at(t + 1000, 0, 0), { irq = 36, name = "nvme0q1" })
      w:sample("irq:irq_handler_exit", at(t + 1004, 0, 0), { irq = 36 })
      w:sample("irq:softirq_entry", at(t + 1010, 0, 0), { vec = 4 })
      w:sample("block:block_rq_complete", at(t + 1050, 0, 0), io)
      w:sample("sched:sched_waking", at(t + 1100, 0, 0), { pid = 44, common_flags = 0x10 })
      w:sample("irq:softirq_exit", at(t + 1150, 0, 0), { vec = 4 })
      switch(w, t + 1300, 0, 44)
      w:sample("major-faults", at(t + 1400, 44, 1), { address = 0x901008 })
    end
    switch(w, t + 2000, 44, 0, 1, { K + 0x110, K + 0x210, 0x401040 })
    w:sample("sched:sched_waking", at(t + 4800, 0, 1), { pid = 44, common_flags = 0x10 })
    switch(w, t + 4900, 0, 44)
    t = t + 5000
  end
end

-- Returns a new folder that holds them.
return function()
  local contents, presents = { ["game.etl"] = windows_game() }, {}
  contents["capture/perf.data"] = recordings.bytes(function(w)
    linux_game(w, presents)
  end, { states = STATES })
  contents["capture/presents.log"] = recordings.presents(presents)
  for _, path in ipairs(dependencies.list(STORED, "")) do
    contents[path] = files.read(STORED .. "/" .. path)
  end
  return scratch.folder(contents)
end
