---@meta benchlab.core.symbols

---The functions of one module. Closing it frees them.
---@class Symbols
local Symbols = {}

---@param offset integer from the module's base
---@return string? name
function Symbols:find(offset) end

---@param address integer as the module's symbol table counts
---@return string? name
function Symbols:find_address(address) end

local symbols = {}

---@param name string
---@return string name as a C++ programmer wrote it, without parameters; any other is unchanged
function symbols.demangle(name) end

---Reads an ELF file on Linux, and a PE file on Windows.
---@param path string
---@param build_id string? in hexadecimal, which an ELF file must have
---@param debug_path string? an ELF file with the symbols that were stripped from it
---@return Symbols?
---@return string? message
function symbols.read_executable(path, build_id, debug_path) end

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
