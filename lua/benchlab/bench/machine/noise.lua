-- Runs the same work again and again: any difference between the runs is the machine's doing.

local bench = require "benchlab.core.bench"
local core_machine = require "benchlab.core.machine"
local failure = require "benchlab.system.failure"
local json = require "benchlab.format.json"
local kernels = require("benchlab.core.native").kernels
local stats = require "benchlab.core.stats"
local system = require "benchlab.core.os"

local noise = {}

local HEADLINES = { fastest = "min", median = "median", mean = "mean", slowest = "max" }

---@class NoiseRun
---@field time_ns integer
---@field user_ns integer
---@field system_ns integer
---@field involuntary_switches integer? where the system counts them
---@field change number? from the run before

---@class NoiseReport
---@field runs NoiseRun[]
---@field megabytes number?
---@field histogram { from_percent: number, to_percent: number, count: integer }[]
---@field percent_slower table<string, number>
---@field smallest_change number? a fraction

---Bins are counted in tenths of a percent: 0.1% wide up to 1%, 1% up to 20%, and then 10%.
---@param tenths number
---@return integer from
---@return integer to
local function bin_of(tenths)
  local width = tenths < 10 and 1 or tenths < 200 and 10 or 100
  local from = math.floor(tenths / width) * width
  return from, from + width
end

---Empty bins are kept up to 100%, so that the shape is true, and not beyond.
---@param percents number[]
---@return table[]
function noise.histogram(percents)
  local counts, last, bins = {}, 0, {}
  for _, percent in ipairs(percents) do
    local from = bin_of(percent * 10)
    counts[from], last = (counts[from] or 0) + 1, math.max(last, from)
  end
  local from, to = bin_of(0)
  while from <= last do
    if counts[from] or from < 1000 then
      bins[#bins + 1] =
        { from_percent = from / 10, to_percent = to / 10, count = counts[from] or 0 }
    end
    from, to = bin_of(to)
  end
  return bins
end

---@param runs NoiseRun[]
---@param operations integer in each
---@return NoiseReport
function noise.summarize(runs, operations)
  local times, percents = {}, {}
  for i, run in ipairs(runs) do
    times[i] = math.max(run.time_ns, 1)
  end
  local summary = stats.summary(times)
  for i, time in ipairs(times) do
    percents[i] = 100 * (time / summary.min - 1)
  end
  local report = json.object({
    format = "benchlab-noise",
    version = 1,
    operations = operations,
    runs = runs,
    histogram = noise.histogram(percents),
    percent_slower = {},
    -- Two runs of identical code hardly ever differ by more than this.
    smallest_change = #runs > 1 and summary.p99 / summary.p1 - 1 or nil,
  }, { "format", "version", "smallest_change" })
  for _, percentile in ipairs { 50, 90, 99, 100 } do
    report.percent_slower["p" .. percentile] = stats.quantile(percents, percentile / 100)
  end
  for name, member in pairs(HEADLINES) do
    report[name] = { time_ns = summary[member], per_second = operations * 1e9 / summary[member] }
  end
  return report
end

---@param sampler Sampler
---@param n integer
---@param previous NoiseRun?
---@return NoiseRun
local function run_once(sampler, n, previous)
  local before = core_machine.usage()
  local time = sampler:run(n)
  local after = core_machine.usage()
  return {
    time_ns = time,
    user_ns = after.user_ns - before.user_ns,
    system_ns = after.system_ns - before.system_ns,
    involuntary_switches = after.preemptions and after.preemptions - before.preemptions,
    change = previous and time / math.max(previous.time_ns, 1) - 1,
  }
end

---Stops early at Ctrl-C.
---@param length_ns number
---@param count integer
---@param megabytes number? to read through, in place of spinning
---@param each fun(number: integer, run: NoiseRun)
---@return NoiseReport
function noise.measure(length_ns, count, megabytes, each)
  local size = math.ceil((megabytes or 0) * 2048) * 512
  local sampler = bench.case({ { name = "size", text = tostring(size), number = size } }, 1)
  local _release <close> = setmetatable({}, {
    __close = function()
      sampler:call(kernels.release)
    end,
  })
  if megabytes and not pcall(sampler.call, sampler, kernels.prepare_stride) then
    failure.raise("-m %g: there is not that much memory; try fewer megabytes", megabytes)
  end
  sampler:bind(megabytes and kernels.stride or kernels.int_latency)

  local n, runs = sampler:calibrate(1e8, length_ns), {}
  while #runs < count and not system.interrupted() do
    runs[#runs + 1] = run_once(sampler, n, runs[#runs])
    -- After a hang-up there may be no terminal to write to, and the runs must still be saved.
    local shown, problem = pcall(each, #runs, runs[#runs])
    if not shown and not system.interrupted() then error(problem, 0) end
  end
  if not runs[1] then failure.raise "interrupted before the first run" end
  local report = noise.summarize(runs, n)
  report.megabytes = megabytes
  return report
end

return noise
