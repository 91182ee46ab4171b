-- The files that a worker has taken code from: Lua modules, shared libraries and programs.

local core_machine = require "benchlab.core.machine"
local fields = require "benchlab.format.fields"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local search_path = require "benchlab.system.search_path"

local code_files = {}

---@type table<string, true>
local lua_files = {}

---From now on, notes the files that `require`, `dofile` and `loadfile` read.
function code_files.watch()
  local search = package.searchers[2]
  package.searchers[2] = function(name)
    local loader, path = search(name)
    if path then lua_files[path] = true end
    return loader, path
  end
  for _, name in ipairs { "dofile", "loadfile" } do
    local read = _G[name]
    _G[name] = function(path, ...)
      if type(path) == "string" then lua_files[path] = true end
      return read(path, ...)
    end
  end
end

---@param word string of a command
---@param is_program boolean
---@return string? path of the file that the word names, unless it is relative to the suite
local function named_by(word, is_program)
  if files.is_absolute(word) then return word end
  for _, folder in ipairs(is_program and not word:find "[/\\]" and search_path() or {}) do
    if lfs.attributes(folder .. "/" .. word, "mode") == "file" then return folder .. "/" .. word end
  end
  return nil
end

---@param command BoundCommand
---@return string[] words
local function words_of(command)
  if not command.line then return command.program end
  local words = {}
  for word in command.line:gmatch "[^%s'\"<>|;&]+" do
    words[#words + 1] = word
  end
  return words
end

---What is in the cache of compiled hooks is left out, since it is known by its sources.
---@param names string[]
---@return string[] paths canonical, each once
local function existing(names)
  local paths, cache =
    {}, files.canonical(require("benchlab.bench.native.compiler").cache_folder()) .. "/"
  for _, name in ipairs(names) do
    local path = lfs.attributes(name, "mode") == "file" and files.canonical(name)
    if path and path:sub(1, #cache) ~= cache then paths[path] = true end
  end
  return fields.names(paths)
end

---@param command BoundCommand? the body, if it is one
---@return string[] paths
function code_files.loaded(command)
  local named = core_machine.libraries()
  for path in pairs(lua_files) do
    named[#named + 1] = path
  end
  for i, word in ipairs(command and words_of(command) or {}) do
    named[#named + 1] = named_by(word, i == 1)
  end
  return existing(named)
end

---@return string[] paths of all that went into the native hooks
function code_files.compiled()
  local named = {}
  for _, inputs in pairs(require("benchlab.bench.native.cache").used) do
    for path in inputs:gmatch "[^\n]+" do
      named[#named + 1] = path
    end
  end
  return existing(named)
end

return code_files
