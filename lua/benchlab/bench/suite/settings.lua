-- How a case is measured. The command line beats the benchmark, which beats `bl.defaults`.

local amounts = require "benchlab.format.amounts"
local fields = require "benchlab.format.fields"

local settings = {}

---Times are nanoseconds, or text such as "10ms".
---@class BenchSettings
---@field samples integer?
---@field sample_time number|string?
---@field warmup number|string?
---@field max_time number|string?
---@field pin integer|false|nil false for every CPU
---@field threshold number? in percent
---@field outliers string?
---@field counters table?

settings.FIELDS = {
  samples = "number",
  sample_time = "number|string",
  warmup = "number|string",
  max_time = "number|string",
  pin = "number|boolean",
  threshold = "number",
  outliers = "string",
  counters = "table",
}

settings.OUTLIERS = { "keep", "trim", "trim-severe" }

---About ten days: long enough, and safe to add to a clock.
settings.LONGEST_NS = 1e15

settings.STANDARD =
  { samples = 50, sample_time = 10e6, warmup = 200e6, max_time = 5e9, outliers = "keep" }

local TIMES = { "sample_time", "warmup", "max_time" }

---@param time number|string
---@return number? ns
local function nanoseconds(time)
  local ns = type(time) == "string" and amounts.duration(time) or time
  return type(ns) == "number" and ns >= 0 and ns <= settings.LONGEST_NS and ns or nil
end

---@param given BenchSettings whose fields have the right types
---@return string? problem
function settings.problem(given)
  for _, name in ipairs(TIMES) do
    if given[name] and not nanoseconds(given[name]) then
      return ("field '%s' takes nanoseconds, or a time such as \"10ms\""):format(name)
    end
  end
  if given.samples and (math.tointeger(given.samples) or 0) < 1 then
    return "field 'samples' takes a whole number, 1 or more"
  end
  if given.pin == true then return "field 'pin' takes the number of a CPU, or false for all" end
  if given.threshold and not (given.threshold >= 0 and given.threshold < math.huge) then
    return "field 'threshold' takes a percentage, 0 or more, such as 2.5"
  end
  return given.outliers and fields.not_among("outliers value", given.outliers, settings.OUTLIERS)
    or given.pin and require("benchlab.bench.machine").cpu_problem(given.pin)
    or given.counters and require("benchlab.bench.machine.counters").problem(given.counters)
    or nil
end

---@param ... BenchSettings from the strongest to the weakest
---@return table settings those that are given, with times in nanoseconds, and without counters
function settings.given(...)
  local given = {}
  for name in pairs(settings.FIELDS) do
    for _, source in ipairs { ... } do
      if given[name] == nil then given[name] = source[name] end
    end
  end
  for _, name in ipairs(TIMES) do
    given[name] = given[name] and nanoseconds(given[name])
  end
  given.samples, given.counters = given.samples and math.tointeger(given.samples), nil
  return given
end

---@param ... BenchSettings from the strongest to the weakest
---@return table settings as from `settings.given`, and the standard ones for the rest
function settings.resolve(...)
  return settings.given(settings.given(...), settings.STANDARD)
end

return settings
