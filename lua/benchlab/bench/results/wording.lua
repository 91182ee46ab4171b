-- How changes and counters are put into words, wherever they are shown.

local units = require "benchlab.format.units"

local wording = {}

---@param fraction number?
---@return string text such as "+1.25%"
function wording.change(fraction)
  if not fraction then return units.ABSENT end
  return (fraction < 0 and "-" or "+") .. units.percent(math.abs(fraction))
end

---@param change Change
---@return string text such as "[-0.10%, +0.25%]"
function wording.interval(change)
  if not change.low or not change.high then return units.ABSENT end
  return ("[%s, %s]"):format(wording.change(change.low), wording.change(change.high))
end

local TIMES = { time = true, ["cpu-time"] = true, ["cpu-clock"] = true, ["task-clock"] = true }

---@param metric string
---@return boolean is_time whether it is in nanoseconds
function wording.is_time(metric)
  return TIMES[metric] or metric:find "_ns$" ~= nil
end

---@param metric string
---@param value number
---@return string
function wording.amount(metric, value)
  if wording.is_time(metric) then return units.time(value + 0.0) end
  if metric:find "_bytes$" or metric == "jemalloc_thread_allocated" then
    return units.bytes(math.tointeger(value) or value)
  end
  return units.count(value)
end

---@param result BenchResult
---@return string text such as "1.2 GB/s", or ""
function wording.rates(result)
  local rates = {}
  for _, unit in ipairs(require("benchlab.format.fields").names(result.work or {})) do
    local per_second = result.work[unit] * 1e9 / result.summary.median
    if per_second < math.huge then
      rates[#rates + 1] = units.rate(per_second, unit == "bytes" and "B" or unit)
    end
  end
  return table.concat(rates, ", ")
end

---@param result BenchResult
---@return string text such as "allocs 2, cycles 1,200", or ""
function wording.counters(result)
  local parts = {}
  for i, name in ipairs(require("benchlab.format.fields").names(result.counters)) do
    parts[i] = name .. " " .. wording.amount(name, result.counters[name])
  end
  return table.concat(parts, ", ")
end

---@param result BenchResult
---@return string text "baseline", a change with its interval and mark, or ""
function wording.baseline(result)
  local against = result.baseline
  if not against then return result.is_baseline and "baseline" or "" end
  return ("%s%s%s%s"):format(
    against.metric == "time" and "" or against.metric .. " ",
    against.change and wording.change(against.change) or "up from 0",
    against.low and against.high and " " .. wording.interval(against) or "",
    against.significant and " *" or ""
  )
end

---@param result BenchResult
---@return string text such as "±1.20%": the MAD as a share of the median
function wording.deviation(result)
  local summary = result.summary
  if summary.n < 2 or summary.median <= 0 then return units.ABSENT end
  return "±" .. units.percent(summary.mad / summary.median)
end

---@param report BenchReport
---@return string
function wording.title(report)
  local environment = report.environment
  return ("%s, %s, %s %s%s; seed %d"):format(
    environment.cpu,
    units.counted(environment.logical_cpus, "CPU"),
    environment.os,
    environment.arch,
    environment.pinned_cpu and ", pinned to CPU " .. environment.pinned_cpu or "",
    report.config.seed
  )
end

---@param member string of the summary
---@return fun(result: BenchResult): string
function wording.time_of(member)
  return function(result)
    return units.time(result.summary[member])
  end
end

---@param result BenchResult
---@return string text the percentiles of --cycles as times, or ""
local function single_calls(result)
  local calls = result.calls
  if not calls then return "" end
  local function shown(member)
    return units.time(calls[member] * 1e9 / calls.frequency_hz)
  end
  return ("p50 %s, p99 %s, p99.9 %s, max %s"):format(
    shown "p50",
    shown "p99",
    shown "p999",
    shown "max"
  )
end

local OVERVIEW = {
  {
    label = "benchmark",
    cell = function(result)
      return result.name
    end,
  },
  { label = "median", right = true, cell = wording.time_of "median" },
  { label = "MAD", right = true, cell = wording.deviation },
  { label = "min", right = true, cell = wording.time_of "min" },
  { label = "p99", right = true, cell = wording.time_of "p99" },
  { label = "rate", right = true, cell = wording.rates },
  { label = "against baseline", right = true, cell = wording.baseline },
  { label = "per operation", cell = wording.counters },
  { label = "per call", cell = single_calls },
  {
    label = "reliability",
    cell = function(result)
      return result.reliability.grade
    end,
  },
}

---A finished run as one table, without the columns that would be empty.
---@param report BenchReport
---@return GridColumn[]
---@return string[][] rows
function wording.overview(report)
  local columns, rows = {}, {}
  for i = 1, #report.results do
    rows[i] = {}
  end
  for index, column in ipairs(OVERVIEW) do
    local cells = {}
    for i, result in ipairs(report.results) do
      cells[i] = column.cell(result)
    end
    if index == 1 or table.concat(cells) ~= "" then
      columns[#columns + 1] = column
      for i, row in ipairs(rows) do
        row[#columns] = cells[i]
      end
    end
  end
  return columns, rows
end

return wording
