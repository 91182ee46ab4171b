-- Leaves out the times of a log that cannot be true: below 0, wrapped, or beyond its own clock.

local clock = require "benchlab.trace.logs.clock"
local columns = require "benchlab.trace.logs.columns"
local series = require "benchlab.core.series"

local impossible = {}

local SECOND = 1e9
local DAY = 86400 * SECOND

---The longest time that can be true, and the longest without a clock to confirm it. The second is
---less than 2^32 milliseconds, where counts wrap.
local LONGEST, LONGEST_UNCONFIRMED = 365 * DAY, 30 * DAY

---A time is left out only when it is this many times what the clock has room for.
local MARGIN = 1.5

---How long before a log's first row its latencies and display intervals can have begun.
local LEAD = 60 * SECOND

local NEGATIVE, TOO_LONG = "below 0", "longer than any capture"
local BEYOND_CLOCK = "longer than the log's own clock allows"
local ROW_OUT, VALUE_OUT = ", so this row is left out", ", and is left out"

---@class FrameTime
---@field cells string[] expressions whose sum it is
---@field names string[] of those, in the file's words
---@field value string that sum, in the file's unit
---@field unit string "1ms" or "1us"

---@param rows Table with `row`, and what the frame time is worked out from
---@param time FrameTime
---@param omissions Omissions
---@return string dur an expression, which is nil for those rows
function impossible.without_clock(rows, time, omissions)
  local negative = table.concat(time.cells, " < 0 or ") .. " < 0"
  local too_long = ("%s * %s > %.0f"):format(time.value, time.unit, LONGEST)
  local wrong = rows:where(("%s or %s"):format(negative, too_long))
  local dur = ("round(%s * %s)"):format(time.value, time.unit)
  if #wrong == 0 then return dur end
  for i, cell in ipairs(time.cells) do
    omissions:add(wrong:where(cell .. " < 0"), time.names[i], cell, NEGATIVE .. ROW_OUT)
  end
  local long = wrong:where(("not (%s)"):format(negative))
  omissions:add(long, table.concat(time.names, " + "), time.value, TOO_LONG .. ROW_OUT)
  return ("not (%s or %s) and %s"):format(negative, too_long, dur)
end

---The counts of the clock that a frame has room in; nil where nothing bounds it. Writers read the
---clock at different points of a frame, so the room reaches to the readings on both sides.
---@param found LogClock
---@param fit ClockFit
---@return string expression
local function room(found, fit)
  if found.marks_start then
    local near = "after.at > at and not (before.at > at) and after.at - (before.at or at)"
    return fit.is_close and near or "after.at and $whole"
  end
  local near = "before.at < at and not (after.at < at) and (after.at or at) - before.at"
  return fit.is_close and near .. " or $whole" or "$whole"
end

---@param found LogClock
---@return number counts from the clock's zero to its last reading
local function whole(found)
  return found.last - math.min(found.first, 0)
end

---@param rows Table a stream's, with `row`, `dur` and `at`
---@param time FrameTime
---@param found LogClock?
---@param fit ClockFit?
---@param omissions Omissions
---@return Table rows in which the `dur` of those frames is nil
function impossible.frames(rows, time, found, fit, omissions)
  local test, bindings, why = "dur > $longest", { longest = LONGEST_UNCONFIRMED }, TOO_LONG
  local linked = rows
  if found and fit then
    test = ("dur > $slack and dur > ((%s) * $scale + $slack or $longest)"):format(room(found, fit))
    bindings.whole, bindings.scale, bindings.slack = whole(found), MARGIN * fit.unit, clock.SLACK
    linked, why = series.link(rows, "at"), BEYOND_CLOCK
  end
  local wrong = linked:where(test, bindings)
  if #wrong == 0 then return rows end
  omissions:add(wrong, table.concat(time.names, " + "), "dur / " .. time.unit, why .. ROW_OUT)
  return series.select(linked, ("row, at, dur = not (%s) and dur"):format(test), bindings)
end

---The other times of a stream's frames, which are all in milliseconds.
---@param source LogSource
---@param frames Table
---@param found LogClock?
---@param fit ClockFit?
---@param omissions Omissions
---@return table<string, string> values by column, an expression that is nil for those cells
function impossible.cells(source, frames, found, fit, omissions)
  local longest, why, values = LONGEST_UNCONFIRMED, TOO_LONG, {}
  if found and fit then
    local span = math.min(whole(found) * fit.unit, (found.last - found.first) * fit.unit + LEAD)
    -- The first frame may begin before the clock does, and the last may end after it.
    longest, why = MARGIN * (span + 2 * frames:value "max(dur)") + SECOND, BEYOND_CLOCK
  end
  local most = math.ceil(math.min(longest, LONGEST) / 1e6)
  local judged = columns.of_frame_time(source.column)[1]
  for i, name in ipairs(source.names) do
    local key, cell = columns.key(name), "row.c" .. i
    local least = columns.NEVER_NEGATIVE[key] and 0 or -most
    local low, high
    if columns.is_metric(key) and columns.is_time(key) and key ~= judged then
      low, high = frames:value(("min(%s), max(%s)"):format(cell, cell))
    end
    if low and (low < least or high > most) then
      local below, above = ("%s < %d"):format(cell, least), ("%s > %d"):format(cell, most)
      omissions:add(frames:where(below), name, cell, (least == 0 and NEGATIVE or why) .. VALUE_OUT)
      omissions:add(frames:where(above), name, cell, why .. VALUE_OUT)
      values["c" .. i] = ("(not (%s or %s) and %s)"):format(below, above, cell)
    end
  end
  return values
end

return impossible
