---@meta lfs

---LuaFileSystem, which is linked in from its package.
---@type table<string, function>
local lfs = {}

return lfs
