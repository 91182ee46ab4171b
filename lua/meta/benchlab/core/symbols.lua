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

---@param start integer
---@param size integer
---@return Symbols? part the functions in a range of addresses, if it has any, by offset from its start
function Symbols:slice(start, size) end

---@class KallsymsIndex
local KallsymsIndex = {}

---@param name string of one of the kernel's functions
---@return integer?
function KallsymsIndex:address_of(name) end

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

---@param path string
---@return KallsymsIndex?
---@return string? message
function symbols.index_kallsyms(path) end

---Reads a Windows program or DLL, for the offsets that a Linux trace has under Wine.
---@param path string
---@param pdb_path string? its PDB, to use in place of its symbol table and exports
---@return Symbols?
---@return string? message
function symbols.read_pe(path, pdb_path) end

---@param path string of a Windows program or DLL
---@return string? path where its linker wrote its PDB
---@return string? build_id
---@return integer? size of the image
---@return integer? checksum
---@return integer? linked_at
function symbols.pdb_of(path) end

---@param path string
---@return Symbols? by address
---@return string? message
function symbols.read_perf_map(path) end

---@param names table<integer, string>
---@return Symbols that name just those offsets
function symbols.at_offsets(names) end

return symbols
