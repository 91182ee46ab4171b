---@meta benchlab.core.regex

local regex = {}

---@class Regex
local Regex = {}

---@param subject string
---@return boolean found whether it matches anywhere
function Regex:matches(subject) end

---@param pattern string
---@return Regex?
---@return string? message
function regex.compile(pattern) end

return regex
