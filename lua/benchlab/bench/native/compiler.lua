-- The command that compiles native hooks, and the library that it gives: cached, or built now.

local cache = require "benchlab.bench.native.cache"
local core = require "benchlab.core.native"
local embedded = require "benchlab.core.embedded"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"

local compiler = {}

local IS_WINDOWS = system.platform == "windows"

---Not every mingw-w64 has a cc.
local C = { variable = "CC", program = IS_WINDOWS and "gcc" or "cc" }
local CXX = { variable = "CXX", program = IS_WINDOWS and "g++" or "c++" }
local LANGUAGES = { c = C, cc = CXX, cpp = CXX, cxx = CXX }

---With functions and loops aligned, an edit elsewhere in the file cannot move a hot loop across a
---fetch boundary and so pose as a change of speed.
local FLAGS = { "-O2", "-g", "-falign-functions=64", "-falign-loops=64" }

---A DLL needs none of these, and Clang for Windows refuses them.
local ELF_FLAGS = IS_WINDOWS and {} or { "-fPIC", "-fno-semantic-interposition" }

---What compilers, linkers and their usual wrappers take from the environment.
local VARIABLES = [[
  PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH COMPILER_PATH GCC_EXEC_PREFIX
  LD_RUN_PATH LDEMULATION GNUTARGET SOURCE_DATE_EPOCH CCC_OVERRIDE_OPTIONS
  NIX_CFLAGS_COMPILE NIX_LDFLAGS OMPI_CC OMPI_CXX MPICH_CC MPICH_CXX
]]

---@param path string
---@return { variable: string, program: string }? language nil when it is not a source file
function compiler.language(path)
  return LANGUAGES[path:match "%.(%a+)$"]
end

---Where libraries are kept, once `cache_folder` has chosen. A worker is told its parent's.
---@type string?
compiler.cache = nil

---The user's cache; where there can be none, a folder that lasts as long as this process.
---@return string
function compiler.cache_folder()
  if compiler.cache then return compiler.cache end
  local folder = files.cache_folder()
  if folder and files.make_folder(folder .. "/native") then
    compiler.cache = system.resolve(folder .. "/native")
  else
    compiler.temporary = require("benchlab.system.temporary").folder()
    compiler.cache = compiler.temporary.path
  end
  return compiler.cache
end

---@param ... (string[]|nil)
---@return string[]
local function joined(...)
  local all = {}
  for i = 1, select("#", ...) do
    local list = select(i, ...) or {}
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param words string[]
---@param folder string
---@return string fingerprint of all that decides a build, other than files
local function key_of(words, folder)
  local environment = VARIABLES:gsub("%S+", function(name)
    return (os.getenv(name) or "") .. "\0"
  end)
  return core.fingerprint(table.concat(joined({ folder, environment }, words), "\0"))
end

---@param sources NativeSources
---@param folder string that they are relative to
---@return string? path of the library
---@return string? message
function compiler.build(sources, folder)
  local language, words = C, {}
  for _, source in ipairs(sources) do
    if compiler.language(source) == CXX then language = CXX end
  end
  -- It may hold arguments too, unless it is one path, such as C:\Program Files\LLVM\bin\clang.exe.
  local named = os.getenv(language.variable) or ""
  for word in named:gmatch(lfs.attributes(named, "mode") == "file" and ".+" or "%S+") do
    words[#words + 1] = word
  end
  words[1] = words[1] or language.program

  local header = assert(embedded.read "include/benchlab.h")
  local include = compiler.cache_folder() .. "/" .. core.fingerprint(header)
  local command = joined(words, FLAGS, ELF_FLAGS, { "-isystem", include }, sources, sources.flags)
  folder = assert(system.resolve(folder))
  local stem = include .. "/" .. key_of(command, folder)
  local path = cache.find(stem)
  if path then return path end

  local made, message = files.make_folder(include)
  if not made then return nil, message end
  if files.read(include .. "/benchlab.h") ~= header then
    require("benchlab.system.output").save(include .. "/benchlab.h", header)
  end
  require("benchlab.system.terminal").progress("compiling " .. sources[1])
  local build = require "benchlab.bench.native.build"
  path, message = build { compiler = words, words = command, folder = folder, stem = stem }
  require("benchlab.system.terminal").progress(nil)
  return path, message
end

return compiler
