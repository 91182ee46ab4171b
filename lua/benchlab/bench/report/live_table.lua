-- A run as text: a row as soon as each case is done, with its counters and warnings beneath.

local grid = require "benchlab.format.grid"
local output = require "benchlab.system.output"
local reliability = require "benchlab.bench.measure.reliability"
local terminal = require "benchlab.system.terminal"
local text = require "benchlab.core.text"
local units = require "benchlab.format.units"
local wording = require "benchlab.bench.results.wording"

local live_table = {}

local GRADE_STYLES = { good = "green", fair = "yellow", poor = "red" }
local EMPTY_BODIES = { lua = "an empty Lua call", command = "starting the shell" }
local CYCLES_THRESHOLD = 10000

---@class RunColumn: GridColumn
---@field width integer
---@field cell fun(result: BenchResult): GridCell

---@param member string
---@return RunColumn
local function time_column(member)
  return { label = member, right = true, width = 8, cell = wording.time_of(member) }
end

---@param result BenchResult
---@return string
local function outliers(result)
  local counts = result.summary.outliers
  local count = counts.low_severe + counts.low_mild + counts.high_mild + counts.high_severe
  return ("%d/%d"):format(count, #result.samples_ns)
end

---@param result BenchResult
---@return GridCell
local function grade(result)
  local names, graded = {}, assert(result.reliability)
  for i, reason in ipairs(graded.reasons) do
    names[i] = reason.name
  end
  local reasons = names[1] and ": " .. table.concat(names, ", ") or ""
  return { graded.grade .. reasons, style = GRADE_STYLES[graded.grade] }
end

local RATE_WIDTH = 15

---@param work table|function|nil
---@return integer count of its rates; a function's are not known until it has run
local function rate_count(work)
  if type(work) ~= "table" then return work and 1 or 0 end
  return #require("benchlab.format.fields").names(work)
end

---Rows come one at a time, so every width is settled beforehand.
---@param jobs BenchJob[]
---@return RunColumn[]
local function columns_for(jobs)
  local name_width, rates = 0, 0
  for _, job in ipairs(jobs) do
    name_width = math.max(name_width, text.width(text.printable(job.name)))
    rates = math.max(rates, rate_count(job.case.benchmark.work))
  end
  local function name(result)
    return result.name
  end
  local columns = {
    { label = "benchmark", width = name_width, cell = name },
    time_column "median",
    { label = "MAD", right = true, width = 6, cell = wording.deviation },
    time_column "min",
    time_column "p99",
    { label = "outliers", right = true, width = 8, cell = outliers },
  }
  columns[#columns + 1] = rates > 0
      and { label = "rate", right = true, width = RATE_WIDTH * rates, cell = wording.rates }
    or nil
  columns[#columns + 1] = { label = "reliability", width = 0, cell = grade }
  return columns
end

---@param calls table
---@param threshold number
---@return string[] lines
local function call_lines(calls, threshold)
  local function shown(ticks)
    return ticks < threshold and units.count(ticks) .. " cycles"
      or units.time(ticks * 1e9 / calls.frequency_hz)
  end
  local rows = {}
  for i, rank in ipairs(calls.ranks) do
    rows[i] = {
      tostring(i),
      shown(rank.min),
      shown(rank.mean),
      units.count(rank.at_min),
      units.count(rank.n),
    }
  end
  local columns = {}
  for i, label in ipairs { "rank", "min", "mean", "at min", "n" } do
    columns[i] = { label = label, right = true }
  end
  local lines = grid.lines(columns, rows)
  local summary = ("per call: p50 %s, p99 %s, p99.9 %s, max %s"):format(
    shown(calls.p50),
    shown(calls.p99),
    shown(calls.p999),
    shown(calls.max)
  )
  table.insert(
    lines,
    1,
    summary .. (calls.empty and "; an empty call " .. shown(calls.empty) or "")
  )
  return lines
end

---@param result BenchResult
---@param paint Paint
---@param threshold number
local function write_details(result, paint, threshold)
  local function detail(style, line)
    output.write("    ", paint(style, text.printable(line)), "\n")
  end
  if result.baseline then
    detail("cyan", ("%s against %s"):format(wording.baseline(result), result.baseline.name))
  end
  if next(result.counters) then detail(nil, "per operation: " .. wording.counters(result)) end
  for _, line in ipairs(result.calls and call_lines(result.calls, threshold) or {}) do
    detail(nil, line)
  end
  local named_in_row = {}
  for _, reason in ipairs(result.reliability.reasons) do
    named_in_row[reason.says] = reliability.is_noise(reason.name)
  end
  for _, warning in ipairs(result.warnings) do
    if not named_in_row[warning] then detail("yellow", "warning: " .. warning) end
  end
end

local LEGEND = {
  spread = "spread: the samples vary widely",
  drift = "drift: the speed changed during the run",
  modes = "modes: the samples fall in two groups",
  preempted = "preempted: other work took the CPU",
  scaling = "scaling: the CPU's frequency is not fixed",
}

---@param report BenchReport
---@return string[]
local function footnotes(report)
  local notes, seen = {}, {}
  local function once(key, note)
    notes[#notes + 1] = not seen[key] and note or nil
    seen[key] = true
  end
  for _, result in ipairs(report.results) do
    if result.baseline then once("*", "[ ] is a 99% interval, and * marks one that excludes 0") end
    local empty = result.overhead_ns and EMPTY_BODIES[result.kind]
    if empty then
      once(
        empty,
        ("%s takes %s, which is not subtracted"):format(empty, units.time(result.overhead_ns))
      )
    end
  end
  for _, result in ipairs(report.results) do
    for _, reason in ipairs(result.reliability.reasons) do
      once(reason.name, LEGEND[reason.name])
    end
  end
  return notes
end

---@param report BenchReport
---@param jobs BenchJob[]
---@param args table
---@return RunWriter
function live_table.writer(report, jobs, args)
  local paint, columns, ruler = terminal.painter(io.stdout), columns_for(jobs), {}
  for i, column in ipairs(columns) do
    ruler[i] = ("-"):rep(column.width)
  end
  local title = wording.title(report)
  output.write(
    paint("dim", text.printable(title)),
    "\n\n",
    grid.lines(columns, { ruler }, paint)[1],
    "\n"
  )
  return {
    result = function(result)
      local row = {}
      for i, column in ipairs(columns) do
        row[i] = column.cell(result)
      end
      output.write(grid.lines(columns, { ruler, row }, paint)[3], "\n")
      write_details(result, paint, args.cycles_threshold or CYCLES_THRESHOLD)
    end,
    finish = function()
      for i, note in ipairs(footnotes(report)) do
        output.write(i == 1 and "\n" or "", paint("dim", note), "\n")
      end
    end,
  }
end

return live_table
