-- Compares one case of two programs. A launch is one run of each, and pairs their samples in order.

local case = require "benchlab.bench.compare.case"
local checks = require "benchlab.bench.compare.checks"
local core_machine = require "benchlab.core.machine"
local estimate = require "benchlab.bench.compare.estimate"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local full_runs = require "benchlab.bench.programs.full_runs"
local generator = require "benchlab.bench.compare.random"
local go_names = require "benchlab.bench.results.go_names"
local machine = require "benchlab.bench.machine"
local pilot = require "benchlab.bench.programs.pilot"
local runs_of = require "benchlab.bench.programs.runs"
local sequential = require "benchlab.bench.compare.sequential"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"

local program_case = {}

---A file keeps its pages of memory from one run to the next, and code can be a few percent faster
---in some pages than in others. So the programs are read afresh this often, in at most this share
---of the time.
local REREAD_NS, REREAD_SHARE = 250e6, 0.1

---@param run HarnessResult
---@param metric string
---@return number[] values of its samples
local function values_of(run, metric)
  local unit = go_names.unit(metric)
  if go_names.is_rate(unit) then failure.raise("%s is a rate; compare the time instead", metric) end
  local values = run.values[unit] or run.values[metric]
  if values then return values end
  local known = fields.names(run.values)
  for i, each in ipairs(known) do
    known[i] = go_names.metric(each)
  end
  error(fields.unknown("--metric", metric, known), 0)
end

---@param runs RunPair
---@param how ProgramPlan
---@param metric string
---@return SamplePair[]
local function sample_pairs(runs, how, metric)
  local pairs, count = {}, math.min(#runs[1].values["ns/op"], #runs[2].values["ns/op"])
  local skipped = math.min(how.skipped, count - 1)
  for side, run in ipairs(runs) do
    local times, counted = run.values["ns/op"], values_of(run, metric)
    local cpus = runs_of.cpu_times(run)
    for i = skipped + 1, count do
      local ns = times[i]
      local sample = { n = 1, time = ns, elapsed = ns, cpu = cpus[i] or ns, waits = 0 }
      sample.counted = counted[i] or counted[1]
      pairs[i - skipped] = pairs[i - skipped] or {}
      pairs[i - skipped][side] = sample
    end
  end
  return pairs
end

---@type Check
local function busy_machine(outcome)
  local says = "the machine was busy, and its samples are too long to escape the other work"
  return outcome
    .plan --[[@as ProgramPlan]]
    .is_interrupted and { says = says } or nil
end

local CHECKS = { checks.unattributed_stalls, full_runs.check, busy_machine }

---@param programs BenchProgram[] by side
---@param name string
---@param request RunRequest
---@param launch integer from 1
---@param first Side
---@return RunPair
local function run_both(programs, name, request, launch, first)
  local _pinned <close> = machine.confine(request.is_pinned and { core_machine.current() })
  local runs, second = {}, 3 - first
  local function run_second()
    runs[second] = programs[second]:run(name, request.wanted[second], launch, request.watch)
  end
  local meanwhile = request.overlaps and run_second or request.watch
  runs[first] = programs[first]:run(name, request.wanted[first], launch, meanwhile)
  if not request.overlaps then run_second() end
  return runs
end

---Raises when a side fails, with its label.
---@param programs BenchProgram[] by side
---@param given CaseRules
---@param seed integer
---@return Compared
---@return ProgramPlan
function program_case.measure(programs, given, seed)
  local _confined <close> = machine.confine(given.cpus)
  local own = { now = system.now, may_pin = given.cpus == nil }
  local rules = setmetatable(own, { __index = given }) --[[@as PairedRules]]
  local name, began = given.names[2], system.now()
  local takes_requests = programs[1].harness.command ~= nil and programs[2].harness.command ~= nil
  programs[1]:begin_case()
  programs[2]:begin_case()
  terminal.progress(given.title)
  local function run_once(request)
    return run_both(programs, name, request, 1, 1)
  end
  local how = (takes_requests and pilot.run or pilot.plain)(run_once, rules)

  local function has_time(ns)
    return system.now() + ns <= began + rules.limit_ns
  end
  local checking_ns = rules.metric == "time" and how.full and how.full.ns or 0
  local deadline, reread_at = began + rules.limit_ns - checking_ns, began
  local test = sequential.test(rules, (deadline - system.now()) // how.each_ns)
  local outcome, random = { launches = {}, plan = how }, generator(seed)
  repeat
    local start, count = system.now(), #outcome.launches + 1
    terminal.progress(("%s, launch %d"):format(given.title, count))
    if start > reread_at then
      programs[1]:reread()
      programs[2]:reread()
      reread_at = start + math.max(REREAD_NS, (system.now() - start) / REREAD_SHARE)
    end
    -- In any fixed order, a rhythm of the machine could favour one side in launch after launch.
    local runs = run_both(programs, name, how, count, random() < 0.5 and 1 or 2)
    outcome.launches[count] =
      estimate.launch(sample_pairs(runs, how, rules.metric), how, rules.metric)
    outcome.estimate, outcome.verdict =
      test:look(outcome.launches, 2 * system.now() - start > deadline)
  until outcome.estimate
  if checking_ns > 0 and outcome.verdict ~= "inconclusive" then
    terminal.progress(given.title .. ", a long run")
    full_runs.take(run_once, how, outcome.estimate, has_time)
  end
  terminal.progress(nil)
  outcome.spent_ns = system.now() - began
  local result = case.judge(outcome, rules, CHECKS)
  result.name = name
  return result, how
end

return program_case
