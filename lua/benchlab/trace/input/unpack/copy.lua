-- A temporary file with what a pipe or an archive held, for readers that need a real one.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"

---Closing or collecting it removes the file.
---@class Copy
---@field path string
---@field file file*?
---@field folder { path: string }?
local Copy = {}
Copy.__index = Copy

function Copy:close()
  if io.type(self.file) == "file" then self.file:close() end
  if self.folder then files.remove(self.folder.path) end
  self.file, self.folder = nil, nil
end
Copy.__close, Copy.__gc = Copy.close, Copy.close

---Linux can open a file through its descriptor. So it needs no name, and is gone however this
---process ends.
---@param path string of a file that is open
---@return string?
local function path_by_descriptor(path)
  local descriptors = system.platform == "linux" and system.resolve "/proc/self/fd" or nil
  if not descriptors then return nil end
  for name in lfs.dir(descriptors) do
    local link = descriptors .. "/" .. name
    if lfs.symlinkattributes(link, "target") == path then return link end
  end
  return nil
end

---@param self Copy
---@param name string
---@param read fun(): string?
---@param file_name string?
local function fill(self, name, read, file_name)
  local function check(done, reason)
    if done then return end
    local place = files.split(self.folder.path)
    failure.raise("cannot keep a copy of %s in %s: %s (set TMPDIR)", name, place, reason)
  end
  self.folder = temporary.folder()
  self.path = self.folder.path .. "/" .. (file_name or "copy")
  local file, reason = io.open(self.path, "wb")
  check(file, reason)
  ---@cast file -nil
  self.file = file
  local nameless = not file_name and path_by_descriptor(self.path) or nil
  if nameless then files.remove(self.folder.path) end
  self.path = nameless or self.path

  for piece in read do
    check(file:write(piece))
  end
  check(file:flush())
  if not nameless then check(file:close()) end
  -- A module without a build id is trusted if it is older than the trace, whose age is not known.
  lfs.touch(self.path, 0, 0)
end

---Raises if reading or writing fails, and then leaves nothing behind.
---@param name string for messages
---@param read fun(): string? gives one piece after another
---@param file_name string? for a reader that goes by the file's name
---@return Copy
return function(name, read, file_name)
  local copy = setmetatable({}, Copy)
  local done, message = pcall(fill, copy, name, read, file_name)
  if not done then copy:close() end
  failure.check(done, message)
  return copy
end
