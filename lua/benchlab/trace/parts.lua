-- The files that make up a trace, from what the user named: a capture's folder stands for its
-- trace, and a perf.data brings the files that were saved beside it.

local files = require "benchlab.files"
local lfs = require "lfs"

local parts = {}

parts.RECORDING, parts.PRESENTS, parts.KERNEL_SYMBOLS = "perf.data", "presents.log", "kallsyms"

---@param path string
---@return string? mode
local function mode_of(path)
  return (lfs.attributes(path, "mode"))
end

---@param path string
---@return boolean
local function is_perf(path)
  local file <close> = mode_of(path) == "file" and io.open(path, "rb") or nil
  return file ~= nil and file:read(7) == "PERFILE"
end

---@param path string
---@return boolean
function parts.is_linux_or_folder(path)
  return mode_of(path) == "directory" or is_perf(path)
end

---@param recording string
---@param name string
---@return string? path of that file, if it lies beside the recording
function parts.beside(recording, name)
  local path = files.split(recording) .. "/" .. name
  return mode_of(path) == "file" and path or nil
end

---@param folder string
---@return string? path
local function trace_in(folder)
  -- The last is what `perf record --threads` writes, so that the reader can say so.
  for _, name in ipairs { parts.RECORDING, "trace.etl", "data" } do
    local path = folder:gsub("[/\\]$", "") .. "/" .. name
    if mode_of(path) == "file" then return path end
  end
  return nil
end

---@param named string[]
---@return string[]? paths
---@return string? message
function parts.of(named)
  if #named ~= 1 then return named end
  ---@type string?
  local path = named[1]
  if mode_of(named[1]) == "directory" then
    path = trace_in(named[1])
    if not path then
      return nil,
        named[1] .. ": this is a folder, with no perf.data or trace.etl; name a file in it"
    end
  end
  ---@cast path -nil
  local paths = { path }
  for _, name in ipairs(is_perf(path) and { parts.PRESENTS, parts.KERNEL_SYMBOLS } or {}) do
    paths[#paths + 1] = parts.beside(path, name)
  end
  return paths
end

return parts
