-- Folders that go away with their handle.

local failure = require "benchlab.failure"
local files = require "benchlab.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"

local temporary = {}

---@param handle { path: string }
local function remove(handle)
  files.remove(handle.path)
end

---@param root string? where; by default, the system's place for such folders
---@return { path: string } handle closing or collecting it removes the folder and all in it
function temporary.folder(root)
  root = root or os.getenv "TMPDIR" or os.getenv "TEMP" or "/tmp"
  local path = ("%s/benchlab-%x"):format(
    system.resolve(root) or root,
    math.random(0) ~ system.now()
  )
  local made, reason = lfs.mkdir(path)
  if not made then failure.raise("cannot create the folder %s: %s (set TMPDIR)", path, reason) end
  return setmetatable({ path = path }, { __close = remove, __gc = remove })
end

return temporary
