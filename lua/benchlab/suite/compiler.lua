-- Compiles native hooks, and caches the library until a source, a header or a flag changes.

local core = require "benchlab.core.native"
local embedded = require "benchlab.core.embedded"
local files = require "benchlab.files"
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
local LIBRARIES = IS_WINDOWS and {} or { "-lm", "-pthread" }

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
    compiler.temporary = require("benchlab.temporary").folder()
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

---The library that belongs to the present contents of the files that `stem`.inputs lists.
---@param stem string
---@param folder string
---@return string? path which need not exist
local function library_path(stem, folder)
  local inputs, contents = files.read(stem .. ".inputs"), {}
  if not inputs then return nil end
  for path in inputs:gmatch "[^\n]+" do
    contents[#contents + 1] = files.read(files.is_absolute(path) and path or folder .. "/" .. path)
      or ""
  end
  return ("%s-%s%s"):format(stem, core.fingerprint(table.concat(contents, "\0")), core.suffix)
end

---@param rules string as `cc -MM` writes them for make
---@return string paths one a line
local function prerequisites(rules)
  local paths = {}
  for word in rules:gsub("\\\r?\n", " "):gsub("\\ ", "\0"):gmatch "%S+" do
    local path = word:gsub("%z", " "):gsub("\\([#:])", "%1"):gsub("%$%$", "$")
    if not path:find ":$" then paths[#paths + 1] = path end
  end
  return table.concat(paths, "\n")
end

---@param words string[]
---@param folder string
---@return Outcome? outcome
---@return string? message
local function run(words, folder)
  local outcome, message = require("benchlab.process").run { cwd = folder, table.unpack(words) }
  if not outcome then return nil, message .. "; install a compiler, or name one in CC or CXX" end
  if outcome.status == 0 then return outcome end
  return nil, "the compiler failed:\n" .. outcome.err:gsub("%s+$", "")
end

---@param words string[] the compiler, its flags and the sources
---@param stem string
---@param folder string
---@return string? path
---@return string? message
local function compile(words, stem, folder)
  local output = require "benchlab.output"
  local listed, message = run(joined(words, { "-MM", "-w" }), folder)
  if not listed then return nil, message end
  output.save(stem .. ".inputs", prerequisites(listed.out))

  local path = assert(library_path(stem, folder))
  local draft = ("%s.%x.part"):format(path, system.now())
  local built, reason = run(joined(words, LIBRARIES, { "-shared", "-o", draft }), folder)
  if not built then return nil, reason end
  if built.err ~= "" then require("benchlab.terminal").note((built.err:gsub("%s+$", ""))) end
  local replaced, why = system.replace(draft, path)
  return replaced and path or nil, why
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
  words = joined(words, FLAGS, ELF_FLAGS, { "-isystem", include }, sources, sources.flags)
  local stem = include
    .. "/"
    .. core.fingerprint(system.resolve(folder) .. table.concat(words, "\0"))
  local path = library_path(stem, folder)
  if path and lfs.attributes(path, "mode") then return path end

  local made, message = files.make_folder(include)
  if not made then return nil, message end
  require("benchlab.output").save(include .. "/benchlab.h", header)
  require("benchlab.terminal").progress("compiling " .. sources[1])
  path, message = compile(words, stem, folder)
  require("benchlab.terminal").progress(nil)
  return path, message
end

return compiler
