-- The cache of compiled libraries. An entry is a file that names a library and the inputs of its
-- build. Every worker looks it up, so nothing is read while the files' stamps stay as they were.

local core = require "benchlab.core.native"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"

local cache = {}

---A larger input, such as the compiler, is known by its stamp alone.
local LARGEST_READ = 1 << 20

---File times move in ticks of up to 16 ms, or of two seconds where they have no fractions.
local TICK_NS, COARSE_TICK_NS = 20000000, 2000000000

---@class CacheEntry
---@field stamp string of the inputs and the library; "-" if they were too new for it to be trusted
---@field contents string the fingerprint of the inputs
---@field library string the fingerprint of the library, which is also in its name
---@field inputs string paths, each with "\n" after it

---The inputs of each library that this process has looked up or built.
---@type table<string, string>
cache.used = {}

---@param paths string[]
---@return string lines
function cache.list(paths)
  return table.concat(paths, "\n") .. "\n"
end

---@param inputs string paths, each with "\n" after it
---@return string fingerprint of what is there now
function cache.contents(inputs)
  local prints = {}
  for path in inputs:gmatch "[^\n]+" do
    local about = lfs.attributes(path)
    local bytes = about and about.mode == "file" and about.size <= LARGEST_READ and files.read(path)
    prints[#prints + 1] = bytes and core.fingerprint(bytes) or core.stamp(path .. "\n")
  end
  return core.fingerprint(table.concat(prints))
end

---@param folder string
---@return integer ns the time that a file written there now gets
function cache.file_time(folder)
  local path = folder .. "/" .. require("benchlab.system.temporary").name()
  local file = io.open(path, "wb")
  if file then file:close() end
  local _, time = core.stamp(path .. "\n")
  os.remove(path)
  return time
end

---@param stem string
---@param fingerprint string
---@return string path
local function library_path(stem, fingerprint)
  return ("%s-%s%s"):format(stem, fingerprint, core.suffix)
end

---@param path string
---@return string? fingerprint
local function fingerprint_of(path)
  local bytes = files.read(path)
  return bytes and core.fingerprint(bytes)
end

---@param stem string
---@param entry CacheEntry
local function save(stem, entry)
  local lines = { entry.stamp, entry.contents, entry.library, entry.inputs }
  require("benchlab.system.output").save(stem .. ".entry", table.concat(lines, "\n"))
end

---@param stem string the path of an entry, without its ending
---@return string? path of a library that is whole, and was built from what is there now
function cache.find(stem)
  local text = files.read(stem .. ".entry") or ""
  local stamp, contents, library, inputs = text:match "^(%S+)\n(%x+)\n(%x+)\n(.*)"
  if not stamp then return nil end
  local path = library_path(stem, library)
  cache.used[stem] = inputs
  local present, newest = core.stamp(inputs .. path .. "\n")
  if present == stamp then return path end

  -- A file can change again within the tick of its last change, and keep its stamp.
  local tick = newest % 1000000000 == 0 and COARSE_TICK_NS or TICK_NS
  local is_settled = math.abs(cache.file_time((files.split(stem))) - newest) > tick
  if cache.contents(inputs) ~= contents or fingerprint_of(path) ~= library then return nil end
  if is_settled then
    pcall(save, stem, { stamp = present, contents = contents, library = library, inputs = inputs })
  end
  return path
end

---@param stem string
---@param draft string a new library, which is moved
---@param inputs string paths, each with "\n" after it
---@param contents string their fingerprint
---@return string? path
---@return string? message
function cache.store(stem, draft, inputs, contents)
  local library = fingerprint_of(draft)
  if not library then return nil, "the compiler made no library" end
  local path = library_path(stem, library)
  -- Windows cannot replace a library that is in use.
  if fingerprint_of(path) ~= library then
    local replaced, message = system.replace(draft, path)
    if not replaced then return nil, message end
  end
  cache.used[stem] = inputs
  save(stem, { stamp = "-", contents = contents, library = library, inputs = inputs })
  return path
end

return cache
