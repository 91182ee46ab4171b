-- `bl.native`: the hooks of a shared library, or of sources that are compiled into one.

local core = require "benchlab.core.native"
local fields = require "benchlab.format.fields"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local suite = require "benchlab.bench.suite"
local system = require "benchlab.core.os"

local native = {}

---@class NativeSources
---@field [integer] string C or C++ files
---@field flags string[]? for the compiler, after the sources

---@param given string|NativeSources
---@return string? path of the library
---@return string? message
local function library_for(given)
  if type(given) == "string" then given = { given } end
  if type(given) ~= "table" or type(given[1]) ~= "string" then
    return nil, 'bl.native takes a file, or { "a.c", "b.c", flags = { "-O3" } }'
  end
  for key in pairs(given) do
    if type(key) == "string" and key ~= "flags" then
      return nil, fields.unknown("field", key, { "flags" })
    end
  end
  if type(given.flags or {}) ~= "table" then return nil, "field 'flags' must be a list" end
  for _, name in ipairs(given) do
    if lfs.attributes(suite.path(name), "mode") ~= "file" then
      return nil, ("there is no file %s (paths are relative to the suite)"):format(suite.path(name))
    end
  end
  local compiler = require "benchlab.bench.native.compiler"
  if not compiler.language(given[1]) then return system.resolve(suite.path(given[1])) end
  return compiler.build(given, suite.current.folder)
end

---@param given string|NativeSources
---@return string[] names that the first source seems to export
local function exports(given)
  local source = files.read(suite.path(type(given) == "string" and given or given[1])) or ""
  local names = {}
  for name in source:gmatch "BL_EXPORT%s+int64_t%s+([%w_]+)" do
    names[#names + 1] = name
  end
  return names
end

---@param given string|NativeSources relative to the suite
---@return table<string, userdata> hooks by name; reading one that is missing raises
function native.native(given)
  local library
  local path, message = library_for(given)
  if path then
    library, message = core.open(path)
  end
  if not library then error(message, 2) end
  return setmetatable({}, {
    __index = function(_, name)
      local hook = core.find(library, tostring(name))
      if hook then return hook end
      local known = exports(given)
      if known[1] then error(fields.unknown("native function", name, known), 2) end
      error(("unknown native function '%s' (is it defined with BL_EXPORT?)"):format(name), 2)
    end,
  })
end

return native
