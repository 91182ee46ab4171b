---@meta benchlab.core.lists

local lists = {}

---@param first number
---@param room integer how long it can become without growing
---@return any[]
function lists.starting_with(first, room) end

---Adds each of the values, times the factor, to the end of a list.
---@param list number[]? nil for a new one
---@param values number[]
---@param factor number
---@param first integer? the index to start at
---@return number[] list
function lists.append(list, values, factor, first) end

---@param values any[]
---@param count integer how many to look at
---@param limit number
---@return number? least nil unless each is a number up to the limit
function lists.least(values, count, limit) end

return lists
