-- Some of the time of some parts: what a rule claims of a frame's excess.

local rules = require "benchlab.trace.rules"

---@class Claim
---@field time number
---@field shared number what came with it because others take their usual share of the CPU
---@field parts Part[]
---@field amounts table<Part, number>
---@field thread ThreadView the one with most
---@field who string that thread, in words
local Claim = {}
Claim.__index = Claim

---@param part Part
---@param amount number
function Claim:add(part, amount)
  self.parts[#self.parts + 1], self.amounts[part] = part, amount
  self.time = self.time + amount
end

---@param field string|fun(part: Part): any
---@return any value the one that has most time; parts without a value are passed over
---@return number time that it has
---@return number next_time that the value after it has
function Claim:most(field)
  local times, values = {}, {}
  for _, part in ipairs(self.parts) do
    local value = type(field) == "function" and field(part) or part[field]
    local key = value and tostring(value)
    if key then
      values[#values + 1] = not times[key] and value or nil
      times[key] = (times[key] or 0) + self.amounts[part]
    end
  end
  local best, most, next_most = nil, 0, 0
  for _, value in ipairs(values) do
    local time = times[tostring(value)]
    next_most = math.max(next_most, math.min(time, most))
    if time > most then
      best, most = value, time
    end
  end
  return best, most, next_most
end

---A few samples more in one module than in another can be chance.
---@param field string|function
---@return string? module the one that has clearly most of the claim
function Claim:clear_leader(field)
  local module, most, next_most = self:most(field)
  local sample = self.thread.trace.info.sample_interval or 1e6
  local is_clear = most >= 10 * sample or most - next_most >= 1.5 * sample
  return is_clear and most >= self.time / 4 and module or nil
end

---@return Table evidence what its thread ran, or else only for how long
function Claim:what_ran()
  local thread = self.thread
  if not thread.trace:has "samples" or #thread.samples == 0 then
    return thread.states:group("state", "time = sum(dur)"):sort "-time"
  end
  return thread.work:group("module", "samples = count()"):sort "-samples":take(3)
end

---@param claim Claim
---@return string
local function same_mix(claim)
  local unusual, modules = 0, 0
  for _, part in ipairs(claim.parts) do
    unusual, modules =
      unusual + (part.unusual or 0), modules + (part.module and part.usual > 0 and 1 or 0)
  end
  return modules > 1
      and unusual < claim.time / 3
      and "; the mix of code is as usual, so it did more of the same, or its CPU was slower"
    or ""
end

---@param thread Row
---@return string words on where the thread ran, or on why that is not known
---@return string? module
---@return string? hint
function Claim:where_it_ran(thread)
  local trace = self.thread.trace
  local _, unsampled = self:most(function(part)
    return not part.module
  end)
  local is_unsampled = unsampled > math.max(self.time / 2, 4 * (trace.info.sample_interval or 1e6))
  if not trace:has "samples" then
    return "; without samples, the capture does not say where", nil, rules.advice_to_record(trace)
  elseif is_unsampled and trace.info.quirks.user_code_only then
    return "; most of that was in the kernel, which was not sampled: page faults and cached reads look alike there",
      nil,
      rules.advice_to_record(trace)
  elseif is_unsampled then
    return "; hardly a sample was taken, so the machine itself may have stalled",
      nil,
      "Look at the firmware or, in a virtual machine, at the host."
  end
  local module = self:clear_leader(function(part)
    return part.thread.name == thread.name and part.module
  end)
  if not module then return "; the samples are too few, or too spread, to name a module" end
  local caller = rules.matcher "kernel_code"(module) and self:clear_leader "caller"
  local called = caller and ", called from " .. caller or ""
  return ", mostly in " .. module .. called .. same_mix(self), module
end

---@return Claim claim of nothing yet
return function()
  return setmetatable({ time = 0, shared = 0, parts = {}, amounts = {} }, Claim)
end
