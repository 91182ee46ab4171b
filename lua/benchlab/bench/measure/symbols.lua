-- Names the native frames of a profile. The loader knows only exported functions, so the others
-- are looked up in the file's own symbol table: ELF's, or the COFF one that mingw leaves in a DLL.

local files = require "benchlab.system.files"

local symbols = {}

local SYMBOL_TABLE, FUNCTION, SYMBOL_BYTES = 2, 2, 24

---@alias Extent { from: integer, to: integer, name: string }

---@param bytes string a 64-bit little-endian ELF file; anything else raises
---@return Extent[]
local function elf_functions(bytes)
  assert(bytes:find "^\127ELF\2\1")
  local headers, header_bytes, count = ("<I8xxxxxxxxxxI2I2"):unpack(bytes, 41)
  local function section(index)
    return ("<xxxxI4xxxxxxxxxxxxxxxxI8I8I4"):unpack(bytes, headers + index * header_bytes + 1)
  end
  local found = {}
  for index = 0, count - 1 do
    local kind, offset, size, link = section(index)
    local names = kind == SYMBOL_TABLE and select(2, section(link))
    for at = offset + 1, names and offset + size or 0, SYMBOL_BYTES do
      local name, info, from, length = ("<I4BxxxI8I8"):unpack(bytes, at)
      if info & 0xF == FUNCTION then
        found[#found + 1] =
          { from = from, to = from + length, name = ("z"):unpack(bytes, names + name + 1) }
      end
    end
  end
  return found
end

local COFF_FUNCTION, COFF_SYMBOL_BYTES, COFF_SECTION_BYTES = 0x20, 18, 40

---A COFF symbol has no length, so a function reaches to the next, or to the end of its section.
---@param bytes string a PE file; anything else raises
---@return Extent[]
local function pe_functions(bytes)
  local signature, symbols_at, count, optional_bytes, optional_at = ("<c4xxxxxxxxI4I4I2xx"):unpack(
    bytes,
    ("<I4"):unpack(bytes, 61) + 1
  )
  assert(signature == "PE\0\0")
  local sections, names = optional_at + optional_bytes, symbols_at + count * COFF_SYMBOL_BYTES
  local found, at = {}, symbols_at + 1
  while at <= names do
    local short, offset, section, kind, extra = ("<c8I4i2I2xB"):unpack(bytes, at)
    if kind == COFF_FUNCTION and section > 0 then
      local size, start = ("<I4I4"):unpack(bytes, sections + (section - 1) * COFF_SECTION_BYTES + 8)
      local zeros, long = ("<I4I4"):unpack(short)
      local name = zeros == 0 and ("z"):unpack(bytes, names + long + 1) or short:match "^[^\0]*"
      found[#found + 1] = { from = start + offset, to = start + size, name = name }
    end
    at = at + (1 + extra) * COFF_SYMBOL_BYTES
  end
  -- The first that holds an address names it.
  table.sort(found, function(a, b)
    return a.from > b.from
  end)
  return found
end

---@type table<string, Extent[]>
local by_path = {}

---@param frame NativeFrame
---@return string name of its function, or else of its file
function symbols.name(frame)
  local path = frame.path
  if not path then return "[unknown]" end
  if not by_path[path] then
    local bytes = files.read(path) or ""
    local ok, found = pcall(bytes:find "^MZ" and pe_functions or elf_functions, bytes)
    by_path[path] = ok and found or {}
  end
  for _, extent in ipairs(by_path[path]) do
    if frame.address >= extent.from and frame.address < extent.to then return extent.name end
  end
  return frame.exported or ("[%s]"):format(select(2, files.split(path)))
end

return symbols
