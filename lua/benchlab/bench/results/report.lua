-- The benchmark report: a superset of schema 1 of the Rust benchlab, so each reads the other's.

local json = require "benchlab.format.json"
local stats = require "benchlab.core.stats"

local report = {}

---@class Baseline: Change
---@field name string
---@field metric string
---@field significant boolean whether the 99% interval excludes 0

---@class BenchResult
---@field name string
---@field iters_per_sample integer
---@field samples_ns number[] per operation, in time order, untrimmed
---@field throughput { kind: string, per_iter: integer }?
---@field summary SampleSummary
---@field counters table<string, number> per operation
---@field warnings string[]
---@field counter_samples table<string, { iterations: integer, values: number[] }>
---@field benchmark string?
---@field params table<string, any>?
---@field kind HookKind?
---@field cpus integer? when the name ends with it
---@field work table<string, number>?
---@field reliability Reliability?
---@field overhead_ns number?
---@field threshold number? as a fraction
---@field baseline Baseline?
---@field is_baseline boolean?
---@field calls table?

---@class BenchReport
---@field schema 1
---@field created_unix integer
---@field environment Environment
---@field config table
---@field results BenchResult[]
---@field failures { name: string, error: string }[]
---@field interrupted boolean?
---@field converted_from string? the format of another tool

local SUMMARY = { "n", "trimmed", "mean", "median", "min", "max", "stddev", "mad" }
local RESULT =
  { "name", "iters_per_sample", "samples_ns", "throughput", "summary", "counters", "warnings" }
local CONFIG = { "warmup_ms", "sample_time_ms", "samples", "max_time_ms", "outliers" }

---@param environment Environment
---@param settings table as benchlab.bench.suite.settings resolves them
---@return BenchReport
function report.new(environment, settings)
  local config = {
    warmup_ms = math.ceil(settings.warmup / 1e6),
    sample_time_ms = math.ceil(settings.sample_time / 1e6),
    samples = settings.samples,
    max_time_ms = math.ceil(settings.max_time / 1e6),
    outliers = settings.outliers,
  }
  return json.object({
    schema = 1,
    created_unix = os.time(),
    environment = environment,
    config = json.object(config, CONFIG),
    results = {},
    failures = {},
  }, { "schema", "created_unix", "environment", "config", "results" })
end

---Schema 1 has room for one whole amount: bytes if there are any, else the first of the others.
---@param work table<string, number>?
---@return table?
local function throughput_of(work)
  local unit = work and (work.bytes and "bytes" or require("benchlab.format.fields").names(work)[1])
  if not work or not unit then return nil end
  local kind = unit == "bytes" and "bytes" or "elements"
  return json.object(
    { kind = kind, per_iter = math.floor(work[unit] + 0.5) },
    { "kind", "per_iter" }
  )
end

---@param name string
---@param samples_ns number[]
---@param details { batch: integer, work: table<string, number>?, outliers: string? }
---@return BenchResult
function report.result(name, samples_ns, details)
  return json.object({
    name = name,
    iters_per_sample = details.batch,
    samples_ns = samples_ns,
    throughput = throughput_of(details.work),
    work = details.work and json.object(details.work),
    summary = json.object(stats.summary(samples_ns, details.outliers), SUMMARY),
    counters = json.object(),
    counter_samples = json.object(),
    warnings = {},
  }, RESULT)
end

---Adds a counter. Its figure is the mean, so that rare events count.
---@param result BenchResult
---@param name string
---@param iterations integer in each sample
---@param values number[] per operation
function report.count(result, name, iterations, values)
  result.counters[name] = stats.summary(values).mean
  result.counter_samples[name] = { iterations = iterations, values = values }
end

return report
