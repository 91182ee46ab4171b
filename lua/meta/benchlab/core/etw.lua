---@meta benchlab.core.etw

---Each method returns a Windows error code, which is 0 for success.
---@class Etw
local Etw = {}

---@param name string
---@param path string
---@param buffer_kib integer
---@param fewest_buffers integer
---@param most_buffers integer
---@return integer status
---@return integer handle
function Etw:start(name, path, buffer_kib, fewest_buffers, most_buffers) end

---@param handle integer
---@param guid string 16 bytes, as they lie in memory
---@param level integer
---@param keywords integer
---@param ids integer[]
---@param captures_state boolean?
---@return integer status
function Etw:enable(handle, guid, level, keywords, ids, captures_state) end

---@param name string
---@return integer status
function Etw:stop(name) end

local etw = {}

---@param library string a DLL of the system's, or the path of a stand-in
---@return Etw?
---@return string? message
function etw.open(library) end

return etw
