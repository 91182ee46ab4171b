-- Makes a result of what a worker measured.

local fields = require "benchlab.format.fields"
local json = require "benchlab.format.json"
local reliability = require "benchlab.bench.measure.reliability"
local report = require "benchlab.bench.results.report"
local wording = require "benchlab.bench.results.wording"

local result = {}

local READING = "%s includes about %s an operation for reading the counters at each suspension or"
  .. " reset; give the body more to do between them"

---@param name string of a counter
---@param cost number? of reading it, per operation
---@param value number? that it counted, per operation
---@return string? warning
function result.reading_warning(name, cost, value)
  if not (cost and value) or cost <= 0 or cost <= value / 10 then return nil end
  return READING:format(name, wording.amount(name, cost))
end

---@param made BenchResult
---@param measured Measurement
local function add_counters(made, measured)
  for name, counted in pairs(measured.counted) do
    if counted.samples[1] then report.count(made, name, counted.batch, counted.samples) end
  end
  local cycles = made.counters.cycles or made.counters["cpu-cycles"]
  if made.counters.instructions and cycles and cycles > 0 then
    made.counters.ipc = made.counters.instructions / cycles
  end
  for _, name in ipairs(fields.names(measured.refused)) do
    table.insert(made.warnings, ("%s was not counted: %s"):format(name, measured.refused[name]))
  end
  for _, name in ipairs(fields.names(measured.reading_costs or {})) do
    made.warnings[#made.warnings + 1] =
      result.reading_warning(name, measured.reading_costs[name], made.counters[name])
  end
end

---@param case Case
---@param measured Measurement with at least one sample
---@param outliers string
---@param environment Environment
---@return BenchResult
function result.of(case, measured, outliers, environment)
  local details = { batch = measured.batch, work = measured.work, outliers = outliers }
  local made = report.result(case.name, measured.samples_ns, details)
  made.benchmark, made.params, made.kind = case.family, json.object(case.params), case.kind
  made.overhead_ns, made.calls = measured.overhead_ns, measured.calls
  made.is_baseline = case.baseline == case.name or nil
  add_counters(made, measured)

  made.reliability = reliability.grade {
    samples_ns = measured.samples_ns,
    batch = measured.batch,
    kind = case.kind,
    overhead_ns = measured.overhead_ns,
    preempted = measured.preempted,
    suspensions = measured.suspensions,
    has_reset = case.benchmark.reset ~= nil,
    environment = environment,
  }
  for _, reason in ipairs(made.reliability.reasons) do
    table.insert(made.warnings, reason.says)
  end
  return made
end

return result
