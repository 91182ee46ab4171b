-- A frame log's own clock: which column it is, what it counts, and how far it can be believed.

local columns = require "benchlab.trace.logs.columns"
local series = require "benchlab.core.series"

local clock = {}

---@class LogClock
---@field key string
---@field unit number? nanoseconds a count, as its name says; nil for ticks, whose rate is not logged
---@field marks_start boolean? whether it is read as a frame starts, not as it ends
---@field column string of the source's rows
---@field name string as the file has it
---@field first number its least reading in the whole log
---@field last number

---The best first.
local CLOCKS = {
  { key = "elapsed", unit = 1 },
  { key = "timeinms", unit = 1e6 },
  { key = "timeinseconds", unit = 1e9 },
  { key = "time(ms)", unit = 1e6 },
  { key = "cpustarttime", unit = 1e6, marks_start = true },
  { key = "cpustarttimeinms", unit = 1e6, marks_start = true },
  { key = "cpustartqpctime", unit = 1e6, marks_start = true },
  { key = "cpustartqpctimeinms", unit = 1e6, marks_start = true },
  { key = "timeinqpc" },
  { key = "qpctime" },
  { key = "cpustartqpc", marks_start = true },
}

---Nanoseconds by which a clock and a frame time may differ, however short the frame.
clock.SLACK = 50e6

---Two centuries in nanoseconds: beyond any date, and short of a count that wrapped.
local FURTHEST = 6e18

local SAMPLE = 2000

local OUT_OF_STEP = "out of step with the rest of the clock, and is left out"

---@param kind { key: string, unit: number? }
---@return number counts beyond which a reading has wrapped
local function furthest(kind)
  -- With some options, PresentMon's TimeInSeconds holds milliseconds since the machine started.
  return FURTHEST / math.min(kind.unit or 1, 1e6)
end

---@param source LogSource
---@return LogClock?
function clock.find(source)
  for _, kind in ipairs(CLOCKS) do
    local column = source.column[kind.key]
    local readings = column
      and source.rows:where(("abs(%s) < $most"):format(column), { most = furthest(kind) })
    if readings and #readings > 0 then
      local found = { key = kind.key, unit = kind.unit, marks_start = kind.marks_start }
      found.first, found.last = readings:value(("min(%s), max(%s)"):format(column, column))
      found.column, found.name = column, columns.name_in(source, kind.key)
      return found --[[@as LogClock]]
    end
  end
  return nil
end

---Adds `at`, each row's reading, which is nil where it wrapped or jumped away and came back.
---@param rows Table a stream's, with `row` and `dur`, as `series.select` gives them
---@param found LogClock?
---@param omissions Omissions
---@return Table
function clock.read(rows, found, omissions)
  if not found then return series.select(rows, "row, dur, at = nil") end
  rows = series.select(rows, "row, dur, at = row." .. found.column)
  local bindings = { most = furthest(found), slack = clock.SLACK / (found.unit or 100) }
  local largest, least_step = rows:value "max(abs(at)), min(gap(at))"
  if (largest or 0) < bindings.most and (least_step or 0) >= -bindings.slack then return rows end

  local function leave_out(from, test)
    omissions:add(from:where(test, bindings), found.name, "at", OUT_OF_STEP)
    return series.select(from, ("row, dur, at = not (%s) and at"):format(test), bindings)
  end
  local linked = series.link(leave_out(rows, "abs(at) >= $most"), "at")
  local jumps = "before.at <= after.at and (at < before.at - $slack or at > after.at + $slack)"
  -- Many jumps mean only that the rows were sorted by something else.
  return leave_out(linked, #linked:where(jumps, bindings) <= 2 + #rows // 20 and jumps or "false")
end

---@class ClockFit
---@field unit number nanoseconds a count
---@field is_close boolean whether its steps are the frame times, as they are not in a sampled log

---How a stream's clock stands to its frame times, over its first frames.
---@param rows Table with `dur` and `at`
---@param found LogClock
---@return ClockFit? fit nil when the frames disagree with the clock
function clock.fit(rows, found)
  local sample =
    series.link(series.select(rows:where "dur > 0 and at":take(SAMPLE), "dur, at"), "at")
  sample =
    sample:select("*, step = " .. (found.marks_start and "after.at - at" or "at - before.at"))
  local rate, typical, span =
    sample:value "p50(step > 0 and dur / step), p50(dur), max(at) - min(at)"
  if not rate then return nil end
  local holds_ms = found.key == "timeinseconds" and rate > 0.5e6 and rate < 2e6
  local unit = holds_ms and 1e6 or found.unit or rate
  if span * unit < typical * (#sample - 1) / 2 then return nil end
  local close = #sample:where("abs(step * $unit - dur) <= dur / 4", { unit = unit })
  local is_close = close >= 2 and close >= #sample / 2
  return (is_close or found.unit) and { unit = unit, is_close = is_close } or nil
end

---Gives each frame its start: by the log's clock where that is sure, else one after another.
---@param frames Table with `row`, `dur` and `at`
---@param found LogClock?
---@return Table
function clock.with_starts(frames, found)
  frames = series.select(frames, "row, dur, at")
  if found and found.unit and not found.marks_start then
    local timed = series.select(
      series.link(frames),
      "row, dur, ts = round(at * $unit) * 1ns - dur or round(before.at * $unit) * 1ns",
      { unit = found.unit }
    )
    local known, span, length = timed:value "count(ts), max(ts + dur) - min(ts), sum(dur)"
    -- With some options, PresentMon's TimeInSeconds holds milliseconds or a date.
    local is_sure = known == #frames and span >= length / 2
    if is_sure and (found.key == "elapsed" or span < 100 * length) then return timed end
  end
  return series.lay_out(series.select(frames, "row, dur"), "dur")
end

return clock
