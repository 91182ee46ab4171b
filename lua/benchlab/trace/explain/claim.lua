-- Some of the time of some parts: what a rule claims of a frame's excess.

---@class Claim
---@field time number
---@field shared number what came with it because others take their usual share of the CPU
---@field parts Part[]
---@field amounts table<Part, number>
---@field thread Subject the one with most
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

---@return Claim claim of nothing yet
return function()
  return setmetatable({ time = 0, shared = 0, parts = {}, amounts = {} }, Claim)
end
