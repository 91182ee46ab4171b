---@meta benchlab.core.elf

local elf = {}

---@param path string
---@param build_id string? in hexadecimal, which the file must have
---@param debug_path string? a file with the symbols that were stripped from it
---@return Symbols?
---@return string? message
function elf.read(path, build_id, debug_path) end

return elf
