---@meta benchlab.core.bench

local bench = {}

---Runs one case in batches. Its methods raise what a hook raises, or sets as its error.
---@class Sampler
local Sampler = {}

---Calls a native hook once, untimed.
---@param hook any
function Sampler:call(hook) end

---Gives native hooks a buffer or a string as their data. Any other value changes nothing.
---@param state any
function Sampler:set_data(state) end

---@param run any a native hook, or a function that does `n` operations
---@param reset any likewise, or nil
function Sampler:bind(run, reset) end

---Reads these around every batch from now on; the last is read nearest to the body.
---@param sources (Counter|function|userdata)[] built-in counters, functions or native hooks
function Sampler:count(sources) end

---@param warmup_ns number
---@param sample_ns number
---@return integer n operations that take about `sample_ns`
function Sampler:calibrate(warmup_ns, sample_ns) end

---@param n integer
---@return integer time_ns without what was suspended
---@return integer elapsed_ns with it
---@return integer? preempted_ns nil when the batch waited for something itself
---@return integer suspensions
function Sampler:run(n) end

---How the latest batch was scheduled. The last three are -1 where the system does not tell.
---@return integer cpu_ns of its thread
---@return integer other_threads_ns of other threads, and of children that it waited for
---@return integer delay_ns for which its thread was ready and had no CPU
---@return integer waits
---@return integer preemptions
function Sampler:scheduling() end

---@param index integer among the totals of the counters, in their order
---@return number total in the latest batch
function Sampler:total(index) end

---Times single calls, in ticks of the processor's counter, until either limit.
---@param ranks integer
---@param rounds integer?
---@param duration_ns number?
---@return table calls p50, p99, p999, max, and ranks with min, mean, at_min and n
function Sampler:time_calls(ranks, rounds, duration_ns) end

---@alias Parameter { name: string, text: string, number: number? }

---@param parameters Parameter[]
---@param seed integer
---@param clock (fun(): integer)? in place of the real one
---@return Sampler
function bench.case(parameters, seed, clock) end

---Calls a function with the clock and every counter stopped.
---@param untimed function
---@param ... any its arguments
---@return any ... its results
function bench.suspend(untimed, ...) end

bench.MOST_RANKS = 1000

return bench
