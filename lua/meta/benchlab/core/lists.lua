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
---@return number[] list
function lists.append(list, values, factor) end

return lists
