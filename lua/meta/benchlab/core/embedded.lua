---@meta benchlab.core.embedded

local embedded = {}

---@param path string as in the source tree, such as "scripts/rules.lua"
---@return string?
function embedded.read(path) end

---@return string[] paths
function embedded.list() end

return embedded
