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

return wording
