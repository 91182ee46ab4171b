-- A finished run as a report. The terminal gets its rows as they come, from live_table.lua.

local new_report = require "benchlab.format.report"
local units = require "benchlab.format.units"
local wording = require "benchlab.bench.results.wording"

local run = {}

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

---@param member string of the summary
---@return table column
local function time_column(member)
  local function value(result)
    return result.summary[member]
  end
  return { label = member, right = true, cell = wording.time_of(member), value = value }
end

---`value` is what a page sorts a column by.
local COLUMNS = {
  {
    label = "benchmark",
    cell = function(result)
      return result.name
    end,
  },
  time_column "median",
  {
    label = "MAD",
    right = true,
    cell = wording.deviation,
    value = function(result)
      return result.summary.mad / result.summary.median
    end,
  },
  time_column "min",
  time_column "p99",
  {
    label = "rate",
    right = true,
    cell = wording.rates,
    value = function(result)
      return result.throughput and result.throughput.per_iter / result.summary.median
    end,
  },
  {
    label = "against baseline",
    right = true,
    cell = wording.baseline,
    value = function(result)
      return result.baseline and result.baseline.change
    end,
  },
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
---@return GridCell[][] rows
local function overview(report)
  local columns, rows = {}, {}
  for i = 1, #report.results do
    rows[i] = {}
  end
  for index, column in ipairs(COLUMNS) do
    local cells = {}
    for i, result in ipairs(report.results) do
      cells[i] = column.cell(result)
    end
    if index == 1 or table.concat(cells) ~= "" then
      columns[#columns + 1] = column
      for i, row in ipairs(rows) do
        row[#columns] = { cells[i], value = column.value and column.value(report.results[i]) }
      end
    end
  end
  return columns, rows
end

---@param report BenchReport
---@return Report
function run.report(report)
  local built, good = new_report(wording.title(report)), 0
  for i, failed in ipairs(report.failures) do
    built.warnings[i] = ("%s failed: %s"):format(failed.name, failed.error)
  end
  if report.interrupted then table.insert(built.warnings, "The run was interrupted.") end
  for _, result in ipairs(report.results) do
    good = good + (result.reliability.grade == "good" and 1 or 0)
  end
  local sheet = built:add_sheet()
  sheet:conclude(("%s, %d graded good"):format(units.counted(#report.results, "benchmark"), good))
  sheet:grid(overview(report))
  return built
end

---For a pull request: the table first, then all that is wrong with it, and the machine last.
---@param write Write
---@param report BenchReport
---@return RunWriter
function run.markdown_writer(write, report)
  local function finish()
    local built = run.report(report)
    for _, result in ipairs(report.results) do
      for _, warning in ipairs(result.warnings) do
        built.sheets[1]:note(result.name .. ": " .. warning)
      end
    end
    built.source, built.footer = "", { text = built.source }
    write(require "benchlab.format.report.markdown"(built, math.maxinteger))
  end
  return { result = function() end, finish = finish }
end

return run
