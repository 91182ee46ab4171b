-- Measures one case: the timed pass, then a pass for each thing that would disturb the timing.

local bench = require "benchlab.core.bench"
local counters = require "benchlab.bench.machine.counters"
local failure = require "benchlab.system.failure"
local instance = require "benchlab.bench.measure.instance"
local system = require "benchlab.core.os"

local passes = {}

---A slow case stops at its time limit, but not before it has this many samples.
local LEAST_SAMPLES = 10
local MOST_COUNTED_OPERATIONS = 10000

---@class MeasureRequest
---@field samples integer
---@field sample_time number
---@field warmup number
---@field max_time number
---@field seed integer
---@field counters string[] besides the suite's
---@field batch integer? operations in a sample, if that is fixed
---@field cpus integer[]|false|nil false where the suite asks for every CPU
---@field pin integer|false|nil
---@field threshold number? in percent
---@field calls { ranks: integer, rounds: integer?, duration_ns: number? }?
---@field profiles ("cpu"|"memory")[]?
---@field progress fun(taken: integer)? is called after each sample
---@field clock (fun(): integer)?

---@class Measurement
---@field batch integer
---@field samples_ns number[]
---@field counted table<string, { batch: integer, samples: number[] }> per operation
---@field refused table<string, string>
---@field preempted number? the share of the time, if that is known
---@field suspensions number per operation
---@field reading_costs table<string, number>? what of each counter, per operation, is its own reading
---@field overhead_ns number? of an empty body of this kind
---@field work table<string, number>?
---@field calls table?
---@field profiles table<string, CaseProfile>

---@param live Instance
---@param pass Pass
---@param n integer
---@param request MeasureRequest
---@param into Measurement gets the counters
---@param each fun(time: integer, elapsed: integer, preempted: integer?, suspensions: integer)?
local function sample(live, pass, n, request, into, each)
  live:count(pass)
  local spent = 0
  for taken = 1, request.samples do
    local time, elapsed, preempted, suspensions = live:run(n)
    if each then each(time, elapsed, preempted, suspensions) end
    for i, name in ipairs(pass.names) do
      into.counted[name] = into.counted[name] or { batch = n, samples = {} }
      into.counted[name].samples[taken] = live.sampler:total(i) / n
    end
    if request.progress then request.progress(taken) end
    spent = spent + elapsed
    local is_enough = pass.allocations or spent >= request.max_time
    if system.interrupted() or (is_enough and taken >= LEAST_SAMPLES) then break end
  end
  live:count(nil)
end

---@param live Instance
---@param request MeasureRequest
---@param into Measurement
local function time_samples(live, request, into)
  local n, watched, lost, suspended = into.batch, 0, 0, 0
  sample(live, live.passes[1], n, request, into, function(time, elapsed, preempted, suspensions)
    table.insert(into.samples_ns, time / n)
    if preempted then
      watched, lost = watched + elapsed, lost + preempted
    end
    suspended = suspended + suspensions
  end)
  into.preempted = watched > 0 and lost / watched or nil
  into.suspensions = suspended / (n * math.max(#into.samples_ns, 1))
end

---Allocations are exact, so a few short batches do. A power of ten keeps their averages round.
---@param live Instance
---@param request MeasureRequest
---@param into Measurement
local function count_the_rest(live, request, into)
  for i = 2, #live.passes do
    local pass, n = live.passes[i], into.batch
    if system.interrupted() then return end
    if pass.allocations then
      n = math.min(MOST_COUNTED_OPERATIONS, math.floor(10 ^ (#tostring(n) - 1)))
    end
    sample(live, pass, n, request, into)
  end
end

---@param case Case
---@return Sampler? sampler of a body that does nothing; nil for a command without a shell
local function empty_body(case)
  ---@type userdata|function
  local run = require("benchlab.core.native").kernels.empty
  if case.kind == "lua" then
    run = instance.loop(function() end, nil)
  elseif case.kind == "command" then
    if not case.run.line then return nil end
    local command = require "benchlab.bench.suite.command"
    local shell = command.bind(command.shell "", {}, ".")
    run = instance.loop(shell.run, shell)
  end
  local sampler = bench.case({}, 0)
  sampler:bind(run)
  return sampler
end

---@param sampler Sampler
---@return number ns for one operation, at best
local function least_time(sampler)
  local n, least = sampler:calibrate(0, 5e4), math.huge
  for _ = 1, 8 do
    least = math.min(least, sampler:run(n) / n)
  end
  return least
end

---A suspension or a reset stops and starts the counters, and each counts a part of that. Reading
---one can take a system call, which outweighs a short body. This leaves the case without its body.
---@param live Instance
---@param suspensions number per operation
---@return table<string, number>? costs by counter
local function reading_costs(live, suspensions)
  local stops, costs = suspensions + (live.case.benchmark.reset and 1 or 0), {}
  if stops == 0 or live.case.kind == "command" then return nil end
  live.sampler:bind(require("benchlab.core.native").kernels.empty)
  for _, pass in ipairs(live.passes) do
    for _ = 1, pass.names[1] and not pass.allocations and 5 or 0 do
      live:count(pass)
      live.sampler:run(1)
      for i, name in ipairs(pass.names) do
        local cost = stops * live.sampler:total(i)
        costs[name] = math.min(costs[name] or cost, cost)
      end
    end
  end
  live:count(nil)
  return costs
end

---What measuring costs by itself. The case cannot run after this.
---@param live Instance
---@param suspensions number per operation
---@return table overheads `overhead_ns` and `reading_costs`, as in a Measurement
function passes.overheads(live, suspensions)
  local empty = live.case.kind ~= "command" and empty_body(live.case)
  return {
    overhead_ns = empty and least_time(empty) or nil,
    reading_costs = reading_costs(live, suspensions),
  }
end

---@param case Case
---@param p table
---@return table<string, number>?
local function work_of(case, p)
  local work = case.benchmark.work
  if type(work) == "function" then work = work(p) end
  for unit, amount in pairs(type(work) == "table" and work or { work }) do
    if type(unit) ~= "string" or type(amount) ~= "number" or amount < 0 or amount - amount ~= 0 then
      failure.raise "'work' gives amounts by name, such as { bytes = 4096 }"
    end
  end
  return work
end

---@param live Instance
---@param request MeasureRequest
---@param into Measurement
local function run_passes(live, request, into)
  into.work = work_of(live.case, live.p)
  local warmup, calls = math.min(request.warmup, request.max_time), request.calls
  into.batch = request.batch or live.sampler:calibrate(warmup, request.sample_time)
  if request.batch and warmup > 0 then live.sampler:run(1) end
  if system.interrupted() then return end
  time_samples(live, request, into)
  count_the_rest(live, request, into)

  local empty = empty_body(live.case)
  into.overhead_ns = empty and least_time(empty)
  if calls and not system.interrupted() then
    into.calls = live.sampler:time_calls(calls.ranks, calls.rounds, calls.duration_ns)
    into.calls.empty = empty and empty:time_calls(1, 1000, 1e7).ranks[1].min
  end
  for _, kind in ipairs(live.case.kind ~= "command" and request.profiles or {}) do
    local duration = math.min(request.max_time, request.samples * request.sample_time)
    into.profiles[kind] = require("benchlab.bench.measure.profile").record(live, kind, duration)
  end
  into.reading_costs = reading_costs(live, into.suspensions)
end

---Every program has a peak. Where its total stays 0, as under Wine, the system keeps no accounts.
---@param live Instance
---@param into Measurement
local function refuse_unaccounted(live, into)
  if not live.body or live.body.peak_rss_bytes > 0 then return end
  for _, name in ipairs(counters.OF_COMMANDS) do
    into.counted[name], into.refused[name] = nil, "this system keeps no account of other processes"
  end
end

---Raises what a hook raises, except after Ctrl-C, which also ends a running command.
---@param case Case
---@param request MeasureRequest
---@return Measurement
function passes.measure(case, request)
  local _confined <close> = require("benchlab.bench.machine").confine(request.cpus)
  collectgarbage()
  local wanted = counters.of(case, request.counters)
  local live <close> = instance.open(case, request.seed, wanted, request.clock)
  local into =
    { samples_ns = {}, counted = {}, refused = live.refused, profiles = {}, suspensions = 0 }
  local ok, problem = pcall(run_passes, live, request, into)
  if not ok and not system.interrupted() then error(problem, 0) end
  refuse_unaccounted(live, into)
  if wanted.time then into.counted.time = { batch = into.batch, samples = into.samples_ns } end
  return into
end

return passes
