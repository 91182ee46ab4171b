-- Small traces, written by the test that reads them.

local etl = require "benchlab.trace.simulate.etl"
local game = require "benchlab.trace.simulate.game"
local scratch = require "tests.support.scratch"

local traces = { US = 1000, MS = 1000000 }

-- Windows' numbers for states and wait reasons.
traces.READY, traces.RUNNING, traces.TERMINATED, traces.WAITING = 1, 2, 4, 5
traces.DELAY, traces.USER_REQUEST, traces.PREEMPTED = 4, 6, 32

-- The buffers of a trace whose events `record(writer)` writes.
function traces.buffers(record, options)
  local buffers = {}
  local writer = etl.new(function(buffer)
    buffers[#buffers + 1] = buffer
  end, options)
  record(writer)
  writer:finish()
  return buffers
end

function traces.file(record, options)
  return scratch.file("test.etl", table.concat(traces.buffers(record, options)))
end

function traces.open(record, options)
  return assert(require("benchlab").open(traces.file(record, options)))
end

-- The path of a simulated game's trace, and when each frame starts.
function traces.game(options)
  local buffers = {}
  local starts = game.play(function(buffer)
    buffers[#buffers + 1] = buffer
  end, options)
  return scratch.file("game.etl", table.concat(buffers)), starts
end

-- For `traces.file`: a thread that recurses, waits in the system's code, and is preempted.
function traces.small_program(w)
  local MS = traces.MS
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

local demo

-- A game with one stall of each kind, shared by the tests that only read it.
function traces.demo()
  demo = demo or traces.game { frames = 400, stalls = game.touring(40) }
  return demo
end

-- Each row of a query as one string, to compare with what a test spells out.
function traces.lines(rows, columns)
  local chosen, lines = rows:select(columns), {}
  for row in chosen:rows() do
    local words = {}
    for i, column in ipairs(chosen:columns()) do
      words[i] = row[column.name] == nil and "-" or tostring(row[column.name])
    end
    lines[#lines + 1] = table.concat(words, " ")
  end
  return lines
end

return traces
