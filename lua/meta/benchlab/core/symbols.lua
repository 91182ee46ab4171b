---@meta benchlab.core.symbols

---The functions of one module. Closing it frees them.
---@class Symbols
local Symbols = {}

---@param offset integer from the module's base
---@return string? name
function Symbols:find(offset) end

local symbols = {}

---@param path string
---@param build_id string the GUID and age that it must have
---@return Symbols?
---@return string? message
function symbols.read_pdb(path, build_id) end

---@param path string
---@param module string? the kernel itself when nil
---@param base integer? where that module lay
---@return Symbols?
---@return string? message
function symbols.read_kallsyms(path, module, base) end

return symbols
