-- What `benchlab SUITE.lua` and `benchlab run` do once they have their cases.

local counters = require "benchlab.bench.machine.counters"
local failure = require "benchlab.system.failure"
local json = require "benchlab.format.json"
local options = require "benchlab.cli.options.bench"
local output = require "benchlab.system.output"
local selection = require "benchlab.bench.suite.selection"
local session = require "benchlab.bench.session"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local values = require "benchlab.cli.options.values"

local run = {}

local OUTPUTS = { "json", "html", "cpuprofile", "memprofile" }

---Writes a run as it goes.
---@class RunWriter
---@field result fun(result: BenchResult)
---@field finish fun()?

---@param cases Case[]
---@param cpu_list string?
---@return BenchJob[]
local function jobs_of(cases, cpu_list)
  local counts, available = {}, #require("benchlab.core.machine").allowed()
  for i, word in ipairs(values.split { cpu_list }) do
    counts[i] = failure.check(values.integer("-cpu", 1)(word))
    if counts[i] > available then
      failure.raise("-cpu %d: there are only %d to run on", counts[i], available)
    end
  end
  local jobs = {}
  for _, case in ipairs(cases) do
    for i = 1, math.max(#counts, 1) do
      local name = counts[i] and ("%s-%d"):format(case.name, counts[i]) or case.name
      jobs[#jobs + 1] = { case = case, name = name, cpu_count = counts[i] }
    end
  end
  return jobs
end

---@param args table
---@param report BenchReport
---@param jobs BenchJob[]
---@return RunWriter
local function writer_for(args, report, jobs)
  if options.takes_stdout(args) then return { result = function() end } end
  if args.format == "text" then
    return require("benchlab.bench.report.live_table").writer(report, jobs, args)
  end
  if args.format == "markdown" then
    return require("benchlab.bench.report.run").markdown_writer(output.write, report)
  end
  return require("benchlab.bench.results.write." .. args.format).writer(output.write, report, args)
end

---@param args table
---@param running BenchSession
local function save(args, running)
  local report = running.report
  if report.interrupted or report.failures[1] then
    if not report.results[1] then output.withhold(args, OUTPUTS) end
    if not next(running.profiles.cpu) then output.withhold(args, { "cpuprofile" }) end
    if not next(running.profiles.memory) then output.withhold(args, { "memprofile" }) end
  end
  if args.json then output.save(args.json, json.encode(report)) end
  if args.html then output.save(args.html, require("benchlab.bench.report.page").of_run(report)) end
  for kind, path in pairs { cpu = args.cpuprofile, memory = args.memprofile } do
    output.save(
      path,
      require("benchlab.bench.results.write.pprof").encode(kind, running.profiles[kind])
    )
  end
end

---@param running BenchSession
---@param jobs BenchJob[]
---@param args table
local function measure_all(running, jobs, args)
  local writer = writer_for(args, running.report, jobs)
  local shows_warnings = (args.format == "text" or args.format == "markdown")
    and not options.takes_stdout(args)
  for i, job in ipairs(jobs) do
    output.flush()
    local result = running:measure(job, ("[%d/%d] %s"):format(i, #jobs, job.name))
    if result then writer.result(result) end
    for _, warning in ipairs(result and not shows_warnings and result.warnings or {}) do
      terminal.warn(job.name .. ": " .. warning)
    end
    if system.interrupted() then break end
  end
  if writer.finish then writer.finish() end
end

---@param cases Case[]
---@param args table
---@param chosen RunOptions
---@return integer status
function run.cases(cases, args, chosen)
  local jobs = jobs_of(selection.cases(cases, args.filter, args.bench), args.cpu)
  counters.check_metric(cases, chosen.metric)
  if args.list then
    for _, job in ipairs(jobs) do
      output.write(require("benchlab.core.text").printable(job.name), "\n")
    end
    return 0
  end
  local suite = cases[1] and cases[1].suite.script.path
  output.probe_all(args, OUTPUTS, { suite })

  system.catch_interrupt(true)
  local running <close> = session.open(chosen, cases[1] and cases[1].suite.defaults or {})
  local report = running.report
  if not args.seed and args.format == "csv" then terminal.note("seed " .. chosen.seed) end
  -- Even if standard output fails, what was measured is saved.
  local ok, problem = pcall(measure_all, running, jobs, args)
  report.interrupted = system.interrupted() or not ok or nil
  save(args, running)
  if not ok then error(problem, 0) end
  if report.interrupted then
    failure.raise("interrupted; kept %d of %d results", #report.results, #jobs)
  end
  return report.failures[1] and 2 or 0
end

return run
