-- Usage: embed.lua OUTPUT.c [NAME=]FILE...
-- Writes the tables of src/bind/embedded.h. What a file becomes depends on its name:
--   src/bind/X.c   the native module benchlab.core.X
--   lua/X.lua      the module X, precompiled, since start-up time counts in every command
--   anything else  an asset, byte for byte

---@param path string
---@return string?
local function read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---@type table<string, string>
local DECIMAL = {}
for byte = 0, 255 do
  DECIMAL[string.char(byte)] = byte .. ","
end

local definitions, natives, modules, assets = {}, {}, {}, {}

---@param entries string[]
---@param bytes string
---@param ... string? the names that it has
local function embed(entries, bytes, ...)
  local symbol = "file_" .. #definitions
  local initializer = bytes:gsub(".", DECIMAL)
  table.insert(
    definitions,
    ("static const unsigned char %s[] = {%s0};"):format(symbol, initializer)
  )
  for _, name in ipairs { ... } do
    table.insert(entries, ('{"%s", %s, %d},\n'):format(name, symbol, #bytes))
  end
end

for i = 2, #arg do
  local name, path = arg[i]:match "^(.-)=(.*)$"
  name, path = name or arg[i], path or arg[i]
  local native, module = name:match "^src/bind/(.*)%.c$", name:match "^lua/(.*)%.lua$"
  local bytes = assert(read(path), "cannot read " .. path)
  if native then
    local opener = "luaopen_benchlab_core_" .. native
    table.insert(definitions, ("int %s(lua_State *L);"):format(opener))
    table.insert(natives, ('{"benchlab.core.%s", %s},\n'):format(native, opener))
  elseif module then
    local chunk = assert(load(bytes, "@" .. name))
    module = module:gsub("/", ".")
    embed(modules, string.dump(chunk), module, module:match "^(.*)%.init$")
  else
    embed(assets, bytes, name)
  end
end

local source = table.concat({
  '#include "bind/embedded.h"',
  table.concat(definitions, "\n"),
  ("const luaL_Reg bl_native_modules[] = {\n%s{0}};"):format(table.concat(natives)),
  ("const bl_embedded bl_lua_modules[] = {\n%s{0}};"):format(table.concat(modules)),
  ("const bl_embedded bl_assets[] = {\n%s{0}};\n"):format(table.concat(assets)),
}, "\n")

if read(arg[1]) ~= source then
  local output <close> = assert(io.open(arg[1], "wb"))
  assert(output:write(source))
end
