-- Compares what was planted with what `trace analyze` says.

local bl = require "benchlab"
local failure = require "benchlab.system.failure"
local json = require "benchlab.format.json"
local kinds = require "tests.bench.stalls.kinds"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local score = {}

local SMALLEST = 1.6

-- Neverball also stalls by itself, for up to a second. A frame that is so many times as long as we
-- made it, and 100 ms more, has a cause that is not known.
local OWN_FACTOR, OWN_NS = 4, 100e6

local KIND_NAMED = {}
for _, kind in ipairs(kinds) do
  KIND_NAMED[kind.name] = kind
end

local function text(value)
  return type(value) == "string" and value or nil
end

-- The frame that a stall fell in, and its size in frames of the half second before. This asks
-- nothing of benchlab but the times of the presents.
local function stalled_frame(trace, stall)
  local from, to = stall.start - trace.info.zero_ticks, stall.stop - trace.info.zero_ticks
  local span = { from = from, to = to }
  local before = trace.frames:where("ts + dur < $from", span)
  local usual = before:where("ts > $from - 550ms", span):value "p50(dur)" or before:value "p50(dur)"
  if KIND_NAMED[stall.kind].is_open then
    return { ts = from, dur = to - from }, (to - from) / usual
  end
  local frame = trace.frames:where("ts < $to and ts + dur > $from", span):sort "-dur"[1]
  return frame, frame.dur / usual
end

local function judge(kind, engine, given)
  local cause = kind.name == "work" and engine.work_cause or kind.cause
  if not given or (given.open == true) ~= (kind.is_open == true) then return "wrong" end
  if given.cause == "unexplained" then return "unsure" end
  if given.cause ~= cause then return "wrong" end
  if not kind.culprit then return "right" end
  if not text(given.culprit) then return "unsure" end
  for _, pattern in ipairs(engine[kind.culprit] or kind.culprit) do
    if given.culprit:find(pattern) then return "right" end
  end
  return "wrong"
end

-- Gives each stall its `size`. One that made a frame long enough also gets `cause` and `verdict`.
-- Returns how many other hitches were reported after the first stall, and in how many frames.
function score.capture(capture, run, stalls)
  local trace = failure.check(bl.open(capture, { tables = { "frames" } }))
  local report = failure.check(process.output {
    env = { XDG_CONFIG_HOME = capture },
    system.executable(),
    "trace",
    "analyze",
    capture,
    "--section=explain",
    "--explain=100000",
    "--json=-",
  })
  local explained, others = assert(json.decode(report, "the report")).explain, {}
  local start = stalls[1].start - trace.info.zero_ticks
  for _, entry in ipairs(explained) do
    others[entry] = entry.ts_ns > start or nil
  end
  for _, stall in ipairs(stalls) do
    local frame, given
    frame, stall.size = stalled_frame(trace, stall)
    local middle, zero = frame.ts + frame.dur // 2, trace.info.zero_ticks
    for _, entry in ipairs(explained) do
      local stop = entry.ts_ns + entry.dur_ns
      given = entry.ts_ns <= middle and middle < stop and entry or given
      if entry.ts_ns + zero < stall.stop and stop + zero > stall.start then others[entry] = nil end
    end
    local made = OWN_FACTOR * (frame.dur / stall.size + stall.length) + OWN_NS
    stall.is_mixed = not KIND_NAMED[stall.kind].is_open and frame.dur > made
    if stall.size >= SMALLEST and not stall.is_mixed then
      stall.verdict = judge(KIND_NAMED[stall.kind], run.engine, given)
      stall.cause = given and given.cause or "missed"
      stall.says = ("%s, %s at %s, %.1f frames: %s"):format(
        run.name,
        stall.kind,
        units.moment(frame.ts),
        stall.size,
        given and ("%s (%s): %s"):format(given.cause, text(given.culprit) or "-", given.says)
          or "missed"
      )
    end
  end
  local count = 0
  for _ in pairs(others) do
    count = count + 1
  end
  return count, #trace.frames:where("ts > $start", { start = start })
end

-- How many were right, unsure and wrong, of those that count.
function score.tally(stalls)
  local tally = { right = 0, unsure = 0, wrong = 0, all = 0 }
  for _, stall in ipairs(stalls) do
    if stall.verdict then
      tally[stall.verdict], tally.all = tally[stall.verdict] + 1, tally.all + 1
    end
  end
  return tally
end

-- A row for each kind that was planted, and a column for each cause that was given.
function score.table(stalls)
  local rows, row_of, causes = {}, {}, {}
  for _, kind in ipairs(kinds) do
    rows[#rows + 1] = { planted = kind.name }
    row_of[kind.name] = rows[#rows]
    causes[#causes + 1], causes[kind.cause] = not causes[kind.cause] and kind.cause or nil, true
  end
  for _, stall in ipairs(stalls) do
    local row, cause = row_of[stall.kind], stall.cause
    if cause then
      causes[#causes + 1], causes[cause] = not causes[cause] and cause or nil, true
      row[cause], row[stall.verdict] = (row[cause] or 0) + 1, (row[stall.verdict] or 0) + 1
    end
  end
  return bl.table(rows, ("planted, %s, right, unsure, wrong"):format(table.concat(causes, ", ")))
end

return score
