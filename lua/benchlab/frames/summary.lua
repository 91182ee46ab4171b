-- Frame rates, lows and stutters, the same for a trace and for a frame log.

local json = require "benchlab.json"
local query = require "benchlab.query"
local units = require "benchlab.units"

local summary = {}

---@class Metric
---@field name string
---@field column string of the stream's frames
---@field key string? its name in JSON, when that is not `name`

---@class Stream
---@field process string?
---@field pid integer?
---@field swap_chain string?
---@field frames Table with `ts` and `dur`
---@field metrics Metric[]
---@field dropped integer?
---@field is_focus boolean?
---@field length integer? of the capture, when its frames do not add up to that

---The figures of a stream, under their names in JSON.
---@param stream Stream
---@param stutter number
---@return table
function summary.figures(stream, stutter)
  local frames = stream.frames
  local count, total, median, p99, p999, longest =
    frames:value "count(), sum(dur), p50(dur), p99(dur), p99.9(dur), max(dur)"
  local slowest = frames:sort "-dur":take((count + 99) // 100)
  return {
    process = stream.process,
    pid = stream.pid,
    swap_chain = stream.swap_chain,
    frames = count,
    avg_fps = 1e9 * count / total,
    min_fps = 1e9 / longest,
    low_1_fps = 1e9 / p99,
    low_01_fps = 1e9 / p999,
    avg_1_fps = 1e9 / slowest:value "mean(dur)",
    avg_01_fps = 1e9 / slowest:take((count + 999) // 1000):value "mean(dur)",
    stutters = #frames:where("dur > $limit", { limit = stutter * median }),
    dropped = stream.dropped,
    length_ns = stream.length or total,
  }
end

local MEMBERS = {
  "process",
  "pid",
  "swap_chain",
  "frames",
  "avg_fps",
  "min_fps",
  "low_1_fps",
  "low_01_fps",
  "avg_1_fps",
  "avg_01_fps",
  "stutters",
  "dropped",
  "length_ns",
  "metrics",
}

local STATISTICS = { "mean", "p50", "p90", "p99", "p999", "max" }
local AGGREGATES = "mean(x), p50(x), p90(x), p99(x), p99.9(x), max(x), count(x)"

---@param stream Stream
---@return Table rows for people, in which times are in milliseconds
---@return table[] entries for JSON
local function measure(stream)
  local rows, entries = {}, {}
  for _, metric in ipairs(stream.metrics) do
    local is_time = stream.frames:take(0):select(metric.column):columns()[1].unit == "time"
    -- The values are worked out in passing, since a column of them would take as much memory again.
    local figures =
      { stream.frames:value((AGGREGATES:gsub("%f[%w]x%f[%W]", { x = metric.column }))) }
    if figures[7] > 0 then
      local row = { metric = metric.name .. (is_time and " (ms)" or "") }
      local entry, order =
        { name = metric.key or metric.name, count = figures[7] }, { "name", "count" }
      for i, statistic in ipairs(STATISTICS) do
        order[i + 2] = statistic .. (is_time and "_ns" or "")
        entry[order[i + 2]] = is_time and math.floor(figures[i] + 0.5) or figures[i]
        row[statistic] = is_time and figures[i] / 1e6 or figures[i]
      end
      rows[#rows + 1], entries[#entries + 1] = row, json.object(entry, order)
    end
  end
  return query.table(rows, "metric, " .. table.concat(STATISTICS, ", ")), entries
end

---@param stream Stream
---@return string
function summary.name(stream)
  local process = stream.process and stream.pid and ("%s (%d)"):format(stream.process, stream.pid)
    or stream.process
    or stream.pid and "pid " .. stream.pid
    or "the program"
  return process .. (stream.swap_chain and ", swap chain " .. stream.swap_chain or "")
end

local DEFINITIONS = "Min FPS is 1000 over the longest frame time in ms. 1%% and 0.1%% low are 1000 over its "
  .. "99th and 99.9th percentile. 1%% and 0.1%% avg are 1000 over the mean of the slowest 1%% and 0.1%% of "
  .. "frames, rounded up to at least one. A stutter takes over %g times the median."

local STREAMS_IN_DETAIL = 3

summary.APPROXIMATE_GPU = "GPU busy is approximate: the trace does not say which engine ran each "
  .. "packet, so time in the GPU's queue counts too"

---@param out Sheet
---@param streams Stream[] the most important first
---@param stutter number
function summary.write(out, streams, stutter)
  local entries, details = {}, {}
  for i, stream in ipairs(streams) do
    entries[i] = json.object(summary.figures(stream, stutter), MEMBERS)
    details[i], entries[i].metrics = measure(stream)
  end
  out:data(nil, entries)
  local columns = [[process, pid:id, swap_chain, frames, avg_fps, min_fps, low_1_fps, low_01_fps,
    avg_1_fps, avg_01_fps, stutters, dropped]]
  local rows = query.table(entries, columns)
  local named, numbered, chained, dropping =
    rows:value "count(process), count(pid), count(swap_chain), count(dropped)"
  out:table(rows, {
    key = false,
    empty = "No stream has two presents here.",
    labels = {
      process = named > 0 and "process",
      pid = numbered > 0 and "pid",
      swap_chain = chained > 0 and "swap chain",
      dropped = dropping > 0 and "dropped",
      avg_fps = "avg FPS",
      min_fps = "min",
      low_1_fps = "1% low",
      low_01_fps = "0.1% low",
      avg_1_fps = "1% avg",
      avg_01_fps = "0.1% avg",
    },
  })
  if #streams == 0 then return end

  local main = entries[1]
  out:note(
    DEFINITIONS:format(stutter)
      .. (
        main.frames < 1000 and " Below 1,000 frames, a 0.1% figure rests on a single frame." or ""
      )
  )
  for i = 1, math.min(#streams, STREAMS_IN_DETAIL) do
    local title = ("%s, over %s"):format(summary.name(streams[i]), units.time(entries[i].length_ns))
    out:table(details[i], { key = false, title = title, labels = { p999 = "p99.9" } })
  end
  if #streams > STREAMS_IN_DETAIL then
    out:note "--process shows another stream in detail; --json has them all."
  end
  out:conclude(
    ("%s averaged %.1f FPS, with a 1%% low of %.1f and %s."):format(
      main.process or summary.name(streams[1]),
      main.avg_fps,
      main.low_1_fps,
      units.counted(main.stutters, "stutter")
    )
  )
end

---@param out Sheet
---@param log FrameLog
---@param stutter number
function summary.write_log(out, log, stutter)
  summary.write(out, log.streams, stutter)
  for _, warning in ipairs(log.warnings) do
    out:warn(warning)
  end
end

---Puts the streams that `is_main` accepts first, and otherwise those with most frames.
---@param streams Stream[]
---@param is_main fun(stream: Stream): any
---@return Stream[]
function summary.rank(streams, is_main)
  local score = {}
  for i, stream in ipairs(streams) do
    score[stream] = (is_main(stream) and 1 << 60 or 0) + (#stream.frames << 24) - i
  end
  table.sort(streams, function(a, b)
    return score[a] > score[b]
  end)
  return streams
end

local MOST_STREAMS = 256

---Each stream costs a pass over all frames, and a program can make a swap chain for every window.
---@param streams Table a row for each, with its number of `frames`
---@param warnings string[] is added to
---@return Table
function summary.busiest(streams, warnings)
  if #streams <= MOST_STREAMS then return streams end
  warnings[#warnings + 1] = ("of %s, only the %d with most frames are shown"):format(
    units.counted(#streams, "stream"),
    MOST_STREAMS
  )
  return streams:sort "-frames":take(MOST_STREAMS)
end

local TRACE_METRICS = {
  { name = "frame time", key = "frame_time", column = "dur" },
  { name = "in Present", key = "in_present", column = "in_present" },
  { name = "GPU busy", key = "gpu_busy", column = "gpu_busy" },
}

---@param trace Trace
---@param focus Row?
---@return Stream[]
---@return string? warning
function summary.streams_of_trace(trace, focus)
  local streams, warnings, frames = {}, {}, trace.frames:where "dur > 0"
  local keys = frames:group("process, swap_chain", "frames = count()")
  for row in summary.busiest(keys, warnings):rows() do
    streams[#streams + 1] = {
      process = row.process.name,
      pid = row.process.pid,
      swap_chain = ("0x%X"):format(row.swap_chain),
      frames = frames:where(
        "swap_chain == $row.swap_chain and process == $row.process",
        { row = row }
      ),
      metrics = TRACE_METRICS,
      is_focus = row.process == focus,
    }
  end
  summary.rank(streams, function(stream)
    return stream.is_focus
  end)
  return streams, warnings[1]
end

return summary
