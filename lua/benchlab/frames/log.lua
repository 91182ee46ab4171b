-- Frame logs as streams of frames: PresentMon, OCAT, FrameView, CapFrameX and MangoHud.

local columns = require "benchlab.frames.columns"
local failure = require "benchlab.failure"
local files = require "benchlab.files"
local rules = require "benchlab.rules"
local sources = require "benchlab.frames.sources"
local summary = require "benchlab.frames.summary"
local units = require "benchlab.units"

local log = {}

---@class FrameLog
---@field streams LogStream[] the likely game's first
---@field warnings string[]

---@class LogStream: Stream
---@field gpu_busy string? the column of its frames that has this, in milliseconds

---What a spreadsheet calls the rows that it adds.
local SUMMARY_ROWS = { total = true, sum = true, average = true, ["grand total"] = true }

---MangoHud wrote microseconds until 0.6.8. Its other column, the rate, tells which.
---@param source LogSource
---@return string unit "1ms" or "1us"
local function frame_time_unit(source)
  local c = source.column
  local product = c.fps
    and c.frametime
    and source.rows:value(("p50(%s * %s)"):format(c.fps, c.frametime))
  return product and product > 30000 and "1us" or "1ms"
end

---@param source LogSource
---@return string expression in nanoseconds
local function frame_time(source)
  local c = source.column
  local time = c.msbetweenpresents
    or c.frametime
    or c.msbetweenappstart
    or ("(%s + %s)"):format(c.cpubusy, c.cpuwait)
  return ("round(%s * %s)"):format(time, frame_time_unit(source))
end

---@param c table<string, string>
---@return string? test true for a frame that was never shown
local function dropped_test(c)
  if c.dropped then return ("$is_true(row.%s)"):format(c.dropped) end
  local shown = c.displayedtime or c.msuntildisplayed
  return shown and ("not (row.%s > 0)"):format(shown)
end

---@param cell string?
---@return boolean
local function is_true(cell)
  return cell ~= nil and (cell:find "^1" ~= nil or cell:lower() == "true")
end

---@param source LogSource
---@return Metric[]
local function list_metrics(source)
  local metrics = { { name = "frame time", key = "frame_time", column = "dur" } }
  for i, name in ipairs(source.names) do
    local key, value = columns.key(name), "row.c" .. i
    if columns.ZERO_IS_ABSENT[key] then value = ("(%s ~= 0 and %s)"):format(value, value) end
    if columns.is_time(key) then
      value = ("%s * %s"):format(value, key == "frametime" and frame_time_unit(source) or "1ms")
    end
    metrics[#metrics + 1] = columns.is_metric(key) and { name = name, column = value } or nil
  end
  return metrics
end

---Addresses are padded in some layouts and not in others.
---@param address string?
---@return string?
local function normal_address(address)
  local digits = address and address:match "0[xX]0*(%x+)"
  return digits and "0x" .. digits:upper() or address
end

---Gives each frame its start: by the log's clock where that is sure, else one after another.
---@param frames Table
---@param c table<string, string>
---@return Table
local function with_starts(frames, c)
  local ends = c.elapsed and ("round(row.%s) * 1ns"):format(c.elapsed)
    or c.timeinms and ("round(row.%s * 1ms)"):format(c.timeinms)
    or c.timeinseconds and ("round(row.%s * 1s)"):format(c.timeinseconds)
  local timed = frames:select(("row, dur, ts = %s - dur"):format(ends or "nil"))
  local known, span, length = timed:value "count(ts), max(ts + dur) - min(ts), sum(dur)"
  -- With some options, PresentMon's TimeInSeconds holds milliseconds or a date.
  if known == #frames and span >= length / 2 and (c.elapsed or span < 100 * length) then
    return timed
  end

  local rows, lengths = frames:values "row, dur"
  local starts = { 0 }
  for i = 2, #frames do
    starts[i] = starts[i - 1] + lengths[i - 1]
  end
  return require("benchlab.core.table").from_columns({
    { name = "row", values = rows },
    { name = "dur", unit = "time", values = lengths },
    { name = "ts", unit = "moment", values = starts },
  }, #frames)
end

---@param stream LogStream
---@param c table<string, string>
---@return string? warning
local function sampling_doubt(stream, c)
  if not c.elapsed then return nil end
  local total, span = stream.frames:value "sum(dur), max(ts + dur) - min(ts)"
  if total >= 0.7 * span then return nil end
  stream.length = span
  return (
    "this log holds periodic samples, not frames: its frame times add up to %s of %s, so most "
    .. "stutters are missing; record with log_interval=0"
  ):format(units.time(total), units.time(span))
end

---@param frame_type string?
---@return boolean
local function is_generated(frame_type)
  local word = frame_type and frame_type:lower():match "%a+"
  return word ~= nil and word ~= "application" and word ~= "unknown" and word ~= "na"
end

---Generated frames are labelled, or else come in bursts: presents far closer than the average.
---@param stream LogStream
---@param rows Table all of the stream's, even those without a frame time
---@param c table<string, string>
---@return string? warning
local function generation_doubt(stream, rows, c)
  local kinds = rows:select("kind = " .. (c.frametype and "row." .. c.frametype or "nil"))
  local labelled = #kinds:where("$is_generated(kind)", { is_generated = is_generated })
  -- A capture that merely has a fast part and a slow part does not keep jumping between the two.
  local frames = stream.frames
  local long, short = frames:value "p90(dur), p25(dur)"
  local alternates = #frames >= 20 and short < long / 5 and frames:value "p85(gap(dur))" > long / 2
  if labelled == 0 and not alternates then return nil end
  return ("%s %s, so its stutter count and lows mislead; judge its pacing by the display interval"):format(
    summary.name(stream),
    labelled > 0
        and ("uses frame generation (%s generated)"):format(units.counted(labelled, "frame"))
      or "presents in bursts, as frame generation does"
  )
end

---@param source LogSource
---@param key Row
---@param rows Table the stream's
---@param warnings string[]
---@return LogStream
local function make_stream(source, key, rows, warnings)
  local c, frames = source.column, rows:where "dur > 0"
  local dropped = dropped_test(c)
  local stream = {
    process = key.process or source.application,
    pid = key.pid,
    swap_chain = key.swap_chain or source.run and "run " .. source.run,
    frames = with_starts(frames, c),
    metrics = list_metrics(source),
    dropped = dropped and #frames:where(dropped, { is_true = is_true }),
  }
  for _, name in ipairs(columns.GPU_BUSY) do
    stream.gpu_busy = stream.gpu_busy or c[name] and "row." .. c[name]
  end
  warnings[#warnings + 1] = sampling_doubt(stream, c)
  warnings[#warnings + 1] = generation_doubt(stream, rows, c)
  return stream
end

---@param source LogSource
---@param found FrameLog
local function add_streams(source, found)
  local c = source.column
  local keys = ("process = %s, pid = round(%s), swap_chain = $address(%s)"):format(
    c.application or "nil",
    c.processid or "nil",
    c.swapchainaddress or "nil and ''"
  )
  local rows = source.rows:select(
    ("row = self, dur = %s, %s"):format(frame_time(source), keys),
    { address = normal_address }
  )
  local streams = rows:where "dur > 0":group("process, pid, swap_chain", "frames = count()")
  local bindings = {
    numbered = streams:value "count(pid)" > 0,
    is_total = function(name)
      return name and SUMMARY_ROWS[name:lower()]
    end,
  }
  local test = "($is_total(process) or not pid and $numbered)"
  local total = streams:where(test, bindings)[1]
  if total then
    table.insert(
      found.warnings,
      ("rows of '%s' are no program's frames, and are left out"):format(total.process or "")
    )
    streams = streams:where("not " .. test, bindings)
  end
  for key in summary.busiest(streams, found.warnings):rows() do
    local own = rows:where(
      "pid == $key.pid and process == $key.process and swap_chain == $key.swap_chain",
      { key = key }
    )
    table.insert(found.streams, make_stream(source, key, own, found.warnings))
  end
  for _, name in ipairs(columns.LOSSES) do
    if c[name] and (source.rows:value(("max(%s)"):format(c[name])) or 0) > 0 then
      table.insert(
        found.warnings,
        ("PresentMon lost events while recording (%s), so frames may be missing"):format(
          source.names[tonumber(c[name]:sub(2))]
        )
      )
    end
  end
end

---@param path string
---@return FrameLog
function log.read(path)
  local found = { streams = {}, warnings = {} }
  for _, source in ipairs(sources.read(failure.check(files.read_text(path)), path, found.warnings)) do
    add_streams(source, found)
  end
  if #found.streams == 0 then
    failure.raise(
      "%s has no row with a frame time above 0: was anything drawn while it recorded?",
      path
    )
  end
  local is_compositor = rules.matcher "compositors"
  summary.rank(found.streams, function(stream)
    return not is_compositor(stream.process)
  end)
  return found
end

return log
