-- A run or a comparison as one HTML page. render/assets/results.js draws its charts.

local curves = require "benchlab.bench.report.curves"
local page = require "benchlab.format.report.page"
local stats = require "benchlab.core.stats"
local units = require "benchlab.format.units"
local wording = require "benchlab.bench.results.wording"

local results_page = {}

---@class PageInterval
---@field name string
---@field words string
---@field change number
---@field low number?
---@field high number?
---@field colour string

---@class PageCase
---@field name string
---@field notes string[]
---@field lines { name: string, values: number[] }[]

---@class ResultsPage
---@field title string
---@field headline string
---@field doubts string[]
---@field table string html
---@field notes string[] beneath the table
---@field data table for the charts, with lists of PageInterval, Curve and PageCase

---@param parts ResultsPage
---@return string
local function document(parts)
  local html =
    { page.element("h1", parts.title), page.element('p class="verdict"', parts.headline) }
  for _, doubt in ipairs(parts.doubts) do
    html[#html + 1] = page.element('p class="warning"', doubt)
  end
  html[#html + 1] = parts.table
  for _, note in ipairs(parts.notes) do
    html[#html + 1] = page.element('p class="note"', note)
  end
  return page.document {
    title = "benchlab: " .. parts.title,
    body = table.concat(html, "\n"),
    data = parts.data,
    scripts = { "results.js" },
  }
end

---@param columns GridColumn[]
---@param rows GridCell[][]
---@param values_of fun(row: integer): table<string, number> what a column sorts by, by its label
---@return string html
local function sortable(columns, rows, values_of)
  local sorted = {}
  for r, row in ipairs(rows) do
    local values = values_of(r)
    sorted[r] = {}
    for c, cell in ipairs(row) do
      sorted[r][c] = type(cell) == "table" and cell or { cell, value = values[columns[c].label] }
    end
  end
  return page.table(columns, sorted)
end

---@param name string
---@param change Change
---@param colour string
---@param estimate string? in words, if it is not the change
---@return PageInterval? interval nil for a change from 0
local function interval_of(name, change, colour, estimate)
  if not change.change then return nil end
  local words = (estimate or wording.change(change.change))
    .. (change.low and " " .. wording.interval(change) or "")
  return {
    name = name,
    words = words,
    change = change.change,
    low = change.low,
    high = change.high,
    colour = colour,
  }
end

---Against its baseline if it has one, and otherwise how well its own median is known.
---@param result BenchResult
---@return PageInterval?
local function run_interval(result)
  local against, median = result.baseline, result.summary.median
  if against then
    local colour = not against.significant and "faint"
      or (against.change or 1) > 0 and "red"
      or "green"
    return interval_of(("%s against %s"):format(result.name, against.name), against, colour)
  end
  local low, high = stats.median_interval(result.samples_ns, 0.99)
  if not low or median <= 0 then return nil end
  local around = { change = 0, low = low / median - 1, high = high / median - 1 }
  return interval_of(result.name, around, "blue", units.time(median))
end

---A rate says more than a time where the work grows with the parameter.
---@param result BenchResult
---@return CurvePoint
local function run_point(result)
  local done, median = result.throughput, result.summary.median
  if not done or median <= 0 then return { name = result.name, value = median } end
  local rate = done.kind == "bytes" and "B/s" or "items/s"
  return { name = result.name, value = done.per_iter * 1e9 / median, rate = rate }
end

---@param report BenchReport
---@return string html
function results_page.of_run(report)
  local data = {
    metric = "time",
    each = "sample",
    about_intervals = "99% intervals of the change from a baseline, or else of the median.",
    caches = report.environment.caches,
    intervals = {},
    cases = {},
  }
  local points, doubts, good = {}, {}, 0
  for i, result in ipairs(report.results) do
    points[i] = run_point(result)
    data.cases[i] = {
      name = result.name,
      notes = result.warnings,
      lines = { { name = "", values = result.samples_ns } },
    }
    data.intervals[#data.intervals + 1] = run_interval(result)
    good = good + (result.reliability.grade == "good" and 1 or 0)
  end
  data.curves = curves.of(points)
  for i, failed in ipairs(report.failures) do
    doubts[i] = ("%s failed: %s"):format(failed.name, failed.error)
  end
  if report.interrupted then table.insert(doubts, "The run was interrupted.") end

  local columns, rows = wording.overview(report)
  return document {
    title = wording.title(report),
    headline = ("%s, %d graded good"):format(units.counted(#report.results, "benchmark"), good),
    doubts = doubts,
    table = sortable(columns, rows, function(r)
      local result = report.results[r]
      local summary = result.summary
      return {
        median = summary.median,
        MAD = summary.mad / summary.median,
        min = summary.min,
        p99 = summary.p99,
        rate = result.throughput and result.throughput.per_iter / summary.median,
        ["against baseline"] = result.baseline and result.baseline.change,
      }
    end),
    notes = {},
    data = data,
  }
end

local COLOURS =
  { regressed = "red", improved = "green", unchanged = "blue", inconclusive = "amber" }

---@param comparison BenchComparison
---@return string
local function tally(comparison)
  local counts, parts = {}, {}
  for _, result in ipairs(comparison.results) do
    counts[result.verdict] = (counts[result.verdict] or 0) + 1
  end
  for _, word in ipairs { "regressed", "improved", "inconclusive", "unchanged" } do
    parts[#parts + 1] = counts[word] and ("%d %s"):format(counts[word], word)
  end
  return parts[1] and table.concat(parts, ", ") or "Nothing was compared"
end

---@param comparison BenchComparison
---@return string html
function results_page.of_comparison(comparison)
  local present = require "benchlab.cli.output.comparison"
  local data = {
    metric = wording.is_time(comparison.metric) and "time" or comparison.metric,
    each = comparison.method == "paired" and "launch" or "sample",
    about_intervals = "The change and its interval. The band is the threshold.",
    threshold = comparison.threshold,
    intervals = {},
    cases = {},
  }
  local points = {}
  for i, result in ipairs(comparison.results) do
    local lines = {}
    for s, side in ipairs { "old", "new" } do
      points[#points + 1] = { name = result.name, side = side, value = result[side] }
      lines[s] = { name = side, values = result[side .. "_samples"] }
    end
    data.cases[i] = { name = result.name, notes = result.warnings, lines = lines }
    data.intervals[#data.intervals + 1] = interval_of(result.name, result, COLOURS[result.verdict])
  end
  data.curves = curves.of(points)
  local notes = present.notes(comparison)
  if comparison.gate then table.insert(notes, "Gate: " .. comparison.gate.says) end
  return document {
    title = present.title(comparison),
    headline = tally(comparison),
    doubts = present.doubts(comparison),
    table = sortable(present.COLUMNS, present.rows(comparison), function(r)
      local result = comparison.results[r]
      return {
        old = result.old,
        new = result.new,
        change = result.change,
        interval = result.low,
        p = result.p,
      }
    end),
    notes = notes,
    data = data,
  }
end

return results_page
