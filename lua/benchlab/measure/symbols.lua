-- Names the native frames of a profile. The loader knows only exported functions, so the others
-- are looked up in the file's own ELF symbol table.

local files = require "benchlab.files"

local symbols = {}

local SYMBOL_TABLE, FUNCTION, SYMBOL_BYTES = 2, 2, 24

---@alias Extent { from: integer, to: integer, name: string }

---@param bytes string a 64-bit little-endian ELF file; anything else raises
---@return Extent[]
local function functions_in(bytes)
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

---@type table<string, Extent[]>
local by_path = {}

---@param frame NativeFrame
---@return string name of its function, or else of its file
function symbols.name(frame)
  local path = frame.path
  if not path then return "[unknown]" end
  if not by_path[path] then
    local ok, found = pcall(functions_in, files.read(path) or "")
    by_path[path] = ok and found or {}
  end
  for _, extent in ipairs(by_path[path]) do
    if frame.address >= extent.from and frame.address < extent.to then return extent.name end
  end
  return frame.exported or ("[%s]"):format(select(2, files.split(path)))
end

return symbols
