-- The first runs of a program's case, which show how the others are to be made.
--
-- Other work interrupts a long sample, but few of many short ones, so short ones are the more
-- precise. They can miss something, though: a garbage collection, or a slow start. So they are
-- made longer until they agree with a long one. What is rarer still is left to the full runs.

local full_runs = require "benchlab.bench.programs.full_runs"
local runs_of = require "benchlab.bench.programs.runs"
local stats = require "benchlab.core.stats"
local threads = require "benchlab.bench.programs.threads"

local pilot = {}

local SAMPLE_NS, RUN_NS, LONG_NS = 400e3, 6e6, 100e6

---A sample lasts at least this share of what a run costs besides, as for setting up.
local OF_OVERHEAD = 1 / 20

---Short samples are wrong if this many long ones all differ from them by this much, the same way.
local LONG_RUNS, APART, GROWTH = 5, 1.05, 8

---Samples that agree with long ones can still miss collections that cost up to `APART`. Where the
---sides allocate alike, both miss as much. Elsewhere a sample allocates this much, to pay for them.
local ALLOCATES_ALIKE, COLLECTED_BYTES = 0.1, 16 << 20

---Sides whose costs are within this factor get the same number of iterations.
local NEAR = 2

local MOST_ITERATIONS = 1000000000

---How to run the two sides once.
---@class RunRequest
---@field wanted Wanted[] by side
---@field is_pinned boolean? both run on one CPU
---@field overlaps boolean? they run at the same time
---@field watch fun(child: Process)? is called as each starts

---@class ProgramPlan: RunRequest
---@field skipped integer the samples of a run that are its warm-up
---@field timing Timing
---@field average Average
---@field is_interrupted boolean its samples are too long to escape other work on the machine
---@field each_ns number about how long a launch takes
---@field full FullRequest|false|nil
---@field full_ratios number[]? of the full runs; nil if its launches are as long, or have no adapter

---@class ProgramPilot
---@field run fun(request: RunRequest): RunPair
---@field rules PairedRules
---@field deadline number
---@field is_pinned boolean
---@field never_waits boolean
---@field costs number[] by side, the least that an operation has taken, and so the least disturbed
---@field are_near boolean? in some run since they were calibrated
local Pilot = {}
Pilot.__index = Pilot

---Other work interrupts the longer of two samples more often, so both sides' must last alike. And a
---benchmark may depend on its number of iterations, so sides that are near get the same.
---@param costs number[] by side
---@param sample_ns number
---@param run_ns number? without it, a run has one sample
---@return Wanted[]
function pilot.wanted(costs, sample_ns, run_ns)
  local slowest, wanted = math.max(costs[1], costs[2]), {}
  local samples = math.ceil((run_ns or 1) / math.max(sample_ns, slowest))
  for side = 1, 2 do
    local cost = slowest < NEAR * math.min(costs[1], costs[2]) and slowest or costs[side]
    local iterations = math.ceil(math.min(sample_ns / math.max(cost, 0.01), MOST_ITERATIONS))
    wanted[side] = { samples = samples, iterations = iterations, ns = sample_ns }
  end
  return wanted
end

---@param sample_ns number
---@param run_ns number?
---@return Wanted[]
function Pilot:wanted(sample_ns, run_ns)
  local slowest = math.max(self.costs[1], self.costs[2])
  return pilot.wanted(self.are_near and { slowest, slowest } or self.costs, sample_ns, run_ns)
end

---@param request RunRequest
---@return RunPair
---@return number[] least by side, the cost in its fastest sample
function Pilot:learn_costs(request)
  local runs, least = self.run(request), {}
  for side, run in ipairs(runs) do
    least[side] = stats.quantile(run.values["ns/op"], 0)
    self.costs[side] = math.min(self.costs[side], least[side])
  end
  return runs, least
end

---One lucky sample can halve a side's cost, and the longer samples that it then got would make it
---look slower in every launch. So the sides are far apart only if every run says so.
---@param sample_ns number
---@param run_ns number?
---@param watch fun(child: Process)?
---@return RunPair
function Pilot:try(sample_ns, run_ns, watch)
  local wanted = self:wanted(sample_ns, run_ns)
  local runs, least =
    self:learn_costs { wanted = wanted, is_pinned = self.is_pinned, watch = watch }
  local slower = self.costs[1] > self.costs[2] and 1 or 2
  self.are_near = self.are_near or least[slower] < NEAR * least[3 - slower]
  return runs
end

---An operation may be slow, and a harness may make its runs long whatever it is asked.
---@param runs RunPair
---@return boolean
local function are_long(runs)
  return math.min(runs_of.measured(runs[1]), runs_of.measured(runs[2])) >= LONG_NS / 2
end

---A first iteration is often far slower than the rest, so it may take several steps.
---@return RunPair runs with samples of about the shortest length
function Pilot:calibrate()
  local first = { samples = 1, iterations = 1, ns = SAMPLE_NS }
  local runs = self.run { wanted = { first, first }, is_pinned = self.is_pinned }
  self.costs = { runs_of.cost(runs[1]), runs_of.cost(runs[2]) }
  while not are_long(runs) do
    local before = self.costs[1] * self.costs[2]
    local wanted = self:wanted(SAMPLE_NS, 5 * SAMPLE_NS)
    runs = self:learn_costs { wanted = wanted, is_pinned = self.is_pinned }
    if self.costs[1] * self.costs[2] >= before / 2 then break end
  end
  return runs
end

---@return boolean is_single whether each side works on one thread at a time
---@return boolean never_waits
function Pilot:watch_threads()
  local are_single, neither_waits = true, true
  self:try(2 * LONG_NS, nil, function(child)
    local is_single, never_waits = threads.watch(child)
    are_single, neither_waits = are_single and is_single, neither_waits and never_waits
  end)
  return are_single, neither_waits
end

---@param long RunPair that were not pinned
---@return boolean is_single
---@return boolean never_waits as it will be run
function Pilot:use_of_threads(long)
  if not long[1].outcome.cpu_ns then return false, false end
  if runs_of.both(long, runs_of.is_running) then return true, true end
  -- Watching would take seconds.
  if long[1].command.may_overlap then return runs_of.both(long, runs_of.has_one_thread), false end
  local is_single, never_waits = self:watch_threads()
  if not is_single or never_waits or not self.rules.may_pin then return is_single, never_waits end
  -- Threads that hand work to each other, as to a collector, may all wait only when on several CPUs.
  self.is_pinned = true
  return true, (select(2, self:watch_threads()))
end

---Other work lengthens a long sample, so its true time is only known to lie between two.
---@param short HarnessResult
---@param long HarnessResult
---@return integer sign of what the long one adds; 0 if they agree
function Pilot:disagreement(short, long)
  local usual, most = runs_of.cost(short), runs_of.cost(long)
  local own_cost = self.never_waits and runs_of.cpu_cost or runs_of.undisturbed_cost
  local least = math.min(own_cost(long), most)
  return least > APART * usual and 1 or APART * most < usual and -1 or 0
end

---@param sample_ns number
---@return boolean
function Pilot:agrees_with_long_samples(sample_ns)
  local signs = {}
  for _ = 1, LONG_RUNS do
    local short, long = self:try(sample_ns, RUN_NS), self:try(LONG_NS)
    for side = 1, 2 do
      local sign = self:disagreement(short[side], long[side])
      signs[side] = (signs[side] or sign) == sign and sign or 0
    end
    if signs[1] == 0 and signs[2] == 0 then return true end
  end
  return false
end

---@param short RunPair
---@return number ns
function Pilot:sample_length(short)
  local ns, slowest, bytes = SAMPLE_NS, math.max(self.costs[1], self.costs[2]), {}
  for side, run in ipairs(short) do
    ns = math.max(ns, OF_OVERHEAD * (runs_of.cpu(run) - runs_of.measured(run)))
    bytes[side] = stats.median(run.values["B/op"] or { 0 })
  end
  local most = math.max(bytes[1], bytes[2])
  if math.abs(bytes[2] - bytes[1]) > ALLOCATES_ALIKE * most then
    ns = math.max(ns, math.min(slowest * COLLECTED_BYTES / most, LONG_NS))
  end
  while math.max(ns, slowest) < LONG_NS / GROWTH and self.rules.now() < self.deadline do
    if self:agrees_with_long_samples(ns) then break end
    ns = GROWTH * ns
  end
  return ns
end

---CPU time stands for the time only of code that never waits. Where the harness does not give it, it is
---rough, and worth having only if other work interrupts every sample.
---@param long RunPair
---@param is_running boolean whether each side works on one thread at a time, and never waits
---@param sample_ns number
---@return ProgramPlan plan with only its timing
local function timed_plan(long, is_running, sample_ns)
  local is_interrupted = sample_ns > 5 * SAMPLE_NS and runs_of.both(long, runs_of.is_delayed)
  local is_exact = runs_of.both(long, runs_of.has_cpu_times)
  local counts_cpu = is_running
    and (is_exact or is_interrupted and not long[2].command.has_own_clock)
  return {
    timing = counts_cpu and "running" or "wall",
    average = counts_cpu and not is_exact and "mean" or counts_cpu and "clipped" or "median",
    is_interrupted = is_interrupted and not counts_cpu,
  }
end

---@param run fun(request: RunRequest): RunPair
---@return ProgramPlan plan for a program that has no adapter, and decides for itself how to run
function pilot.plain(run)
  local runs = run { wanted = {} }
  local sample_ns = runs_of.measured(runs[2]) / #runs[2].values["ns/op"]
  -- Its run has other cases in it, so that the system's account of it says little of this one.
  local is_running = runs_of.both(runs, runs_of.has_cpu_times)
    and runs_of.both(runs, runs_of.is_running)
  local made = timed_plan(runs, is_running, sample_ns)
  made.wanted, made.skipped = {}, 0
  made.each_ns = runs[1].outcome.elapsed_ns + runs[2].outcome.elapsed_ns
  return made
end

---@param run fun(request: RunRequest): RunPair
---@param rules PairedRules
---@return ProgramPlan
function pilot.run(run, rules)
  local self = setmetatable({ run = run, rules = rules, is_pinned = rules.may_pin }, Pilot)
  self.deadline = rules.now() + rules.limit_ns / 4
  local short = self:calibrate()
  local is_long, may_overlap = are_long(short), short[2].command.may_overlap
  self.is_pinned = false
  local long = may_overlap and short or self:try(LONG_NS)
  local is_single, never_waits = self:use_of_threads(long)
  self.is_pinned, self.never_waits = rules.may_pin and is_single, never_waits
  if rules.may_pin and not is_single and not is_long then short = self:calibrate() end

  local sample_ns = is_long and SAMPLE_NS or self:sample_length(short)
  local longest_ns = math.max(sample_ns, self.costs[1], self.costs[2])
  local is_on_one_cpu = self.is_pinned or is_single and type(rules.cpus) == "table"
  local is_running = never_waits and (is_on_one_cpu or runs_of.both(long, runs_of.has_one_thread))
  local made = timed_plan(long, is_running, longest_ns)
  made.wanted = self:wanted(sample_ns, not is_long and RUN_NS or nil)
  made.is_pinned = self.is_pinned
  made.overlaps = may_overlap and is_on_one_cpu and longest_ns == SAMPLE_NS
  local pair_ns = long[1].outcome.elapsed_ns + long[2].outcome.elapsed_ns
  made.each_ns = short[1].outcome.elapsed_ns
    + short[2].outcome.elapsed_ns
    + pair_ns * math.max(sample_ns, RUN_NS) / LONG_NS
  if not may_overlap and runs_of.measured(long[2]) < full_runs.LENGTH_NS / 2 then
    local length_ns, ns = full_runs.length(pair_ns, LONG_NS, rules.limit_ns)
    made.full = length_ns > LONG_NS and { wanted = self:wanted(length_ns), ns = ns }
    made.full_ratios = {}
  end
  -- A run's first sample is its warm-up, unless it has hardly any others.
  local warm_up = math.ceil((rules.warmup_ns or 0) / longest_ns)
  made.skipped = math.max(warm_up, made.wanted[1].samples > 2 and 1 or 0)
  for _, wanted in ipairs(made.wanted) do
    wanted.samples = wanted.samples + made.skipped
  end
  return made
end

return pilot
