-- A plain run: measures each case in turn, and keeps what it has whatever becomes of the next.

local core_machine = require "benchlab.core.machine"
local machine = require "benchlab.bench.machine"
local report = require "benchlab.bench.results.report"
local result_of = require("benchlab.bench.measure.result").of
local settings = require "benchlab.bench.suite.settings"
local significance = require "benchlab.bench.results.significance"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local worker = require "benchlab.bench.measure.worker"

local session = {}

local BASELINE_THRESHOLD = 1

---@class BenchSession
---@field report BenchReport
---@field profiles table<string, table<string, CaseProfile>> by kind, then by the name of the case
---@field private options RunOptions
---@field private worker Worker?
---@field private suite Suite? that the worker has loaded
---@field private frequency number?
local Session = {}
Session.__index = Session

---A command gets a fresh worker, since its peak memory is never reported below its parent's.
---@param case Case
---@return Worker
function Session:worker_for(case)
  local suite = case.suite
  if case.kind == "command" or not (self.worker and self.worker.alive and self.suite == suite) then
    self:__close()
    local options = self.options
    self.worker = worker.start(
      { script = suite.script },
      { seed = options.seed, timeout_ns = options.timeout_ns, stdout = options.hook_output }
    )
    self.suite = suite
  end
  return self.worker
end

function Session:__close()
  if self.worker then self.worker:close() end
end

---@param case Case
---@param made BenchResult
---@param request MeasureRequest
---@param title string
function Session:compare_with_baseline(case, made, request, title)
  local origin, metric = { script = case.suite.script }, self.options.metric
  local pool <close> =
    require("benchlab.bench.compare.workers").pool({ origin, origin }, self.options, 1)
  local given = settings.given(self.options.settings, case.benchmark, case.suite.defaults)
  local limit_ns = math.min(request.max_time, 2 * request.samples * request.sample_time)
  local found = require("benchlab.bench.compare.case").measure(pool, {
    names = { case.baseline, case.name },
    labels = { case.baseline, case.name },
    title = title .. " against its baseline",
    kind = case.kind,
    cpus = request.cpus,
    metric = metric,
    limit_ns = limit_ns,
    warmup_ns = given.warmup,
    threshold = (given.threshold or BASELINE_THRESHOLD) / 100,
    alpha = significance.ALPHA,
    cases = 1,
  })
  made.baseline = {
    name = case.baseline,
    metric = metric,
    change = found.change,
    low = found.low,
    high = found.high,
    p = found.p,
    significant = significance.holds(found.p) and not found.is_overturned,
  }
  table.move(found.warnings, 1, #found.warnings, #made.warnings + 1, made.warnings)
end

---@param case Case
---@param cpu_count integer?
---@return MeasureRequest|table
function Session:request_for(case, cpu_count)
  local options = self.options
  local request = settings.resolve(options.settings, case.benchmark, case.suite.defaults)
  request.name, request.seed, request.counters = case.name, options.seed, options.counters
  request.batch, request.calls, request.profiles = options.batch, options.calls, options.profiles
  request.cpus = request.pin and { request.pin }
  if cpu_count and not (request.pin and cpu_count == 1) then
    request.cpus = table.move(core_machine.allowed(), 1, cpu_count, 1, {})
  end
  return request
end

---@param name string
---@param problem any
function Session:fail(name, problem)
  if system.interrupted() then return end
  table.insert(self.report.failures, { name = name, error = tostring(problem) })
  terminal.error(("%s failed: %s"):format(name, problem))
end

---@class BenchJob
---@field case Case
---@field name string the case's, with the number of CPUs if that was chosen
---@field cpu_count integer?

---Adds the result, or the failure, to the report.
---@param job BenchJob
---@param title string for the progress line
---@return BenchResult?
function Session:measure(job, title)
  terminal.progress(title)
  local case, request = job.case, self:request_for(job.case, job.cpu_count)
  local watch = {
    progress = function(words)
      terminal.progress(title .. ", " .. words)
    end,
  }
  local ok, measured = pcall(function()
    return self:worker_for(case):call("measure", request, watch)
  end)
  terminal.progress(nil)
  if not ok then return self:fail(job.name, measured) end
  if not measured.samples_ns[1] then return nil end

  local made = result_of(case, measured, request.outliers, self.report.environment)
  made.name, made.cpus = job.name, job.cpu_count
  made.threshold = request.threshold and request.threshold / 100
  if made.calls then
    self.frequency = self.frequency or core_machine.tick_frequency()
    made.calls.frequency_hz = self.frequency
  end
  for _, kind in ipairs(request.profiles or {}) do
    self.profiles[kind][job.name] = measured.profiles[kind]
    if case.kind == "command" then table.insert(made.warnings, "a command cannot be profiled") end
  end
  table.insert(self.report.results, made)

  if case.baseline and not made.is_baseline and not system.interrupted() then
    local compared, problem = pcall(self.compare_with_baseline, self, case, made, request, title)
    if not compared then self:fail(job.name, problem) end
  end
  return made
end

---@param options RunOptions
---@param defaults BenchSettings of the suite
---@return BenchSession
function session.open(options, defaults)
  local resolved = settings.resolve(options.settings, defaults)
  local made = report.new(machine.environment(resolved.pin or nil), resolved)
  made.config.seed = options.seed
  return setmetatable(
    { options = options, report = made, profiles = { cpu = {}, memory = {} } },
    Session
  )
end

return session
