-- Folders that go away with their handle, or when a signal ends the process.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"

local temporary = {}

---Not from `math.random`, whose sequence belongs to the suite that may be loading.
---@return string digits that no other call gives, in any process
function temporary.name()
  return require("benchlab.core.native").fingerprint(("%p %d"):format({}, system.now()))
end

---@param handle { path: string, cleanup: Cleanup }
local function remove(handle)
  local _cleanup <close> = handle.cleanup
  files.remove(handle.path)
end

---@param root string? where; by default, the system's place for such folders
---@return { path: string } handle closing or collecting it removes the folder and all in it
function temporary.folder(root)
  root = root or os.getenv "TMPDIR" or os.getenv "TEMP" or "/tmp"
  local path = ("%s/benchlab-%s"):format(system.resolve(root) or root, temporary.name())
  local handle = { path = path, cleanup = system.remove_on_signal(path) }
  local made, reason = lfs.mkdir(path)
  if not made then failure.raise("cannot create the folder %s: %s (set TMPDIR)", path, reason) end
  return setmetatable(handle, { __close = remove, __gc = remove })
end

return temporary
