-- The file systems that are mounted on Linux.

local files = require "benchlab.system.files"

---@class Mount
---@field device string as in "259:2", which is how the kernel's tracepoints know it
---@field folder string
---@field kind string
---@field source string
---@field options string

---@param digits string
---@return string
local function unescape(digits)
  return string.char(tonumber(digits, 8))
end

---@return Mount[] mounts in the order in which they were mounted
return function()
  local mounts = {}
  local line = "%d+ %d+ (%S+) %S+ (%S+) [^\n]- %- (%S+) (%S+) (%S+)"
  for device, folder, kind, source, options in
    (files.read "/proc/self/mountinfo" or ""):gmatch(line)
  do
    folder = folder:gsub("\\([0-3][0-7][0-7])", unescape)
    mounts[#mounts + 1] =
      { device = device, folder = folder, kind = kind, source = source, options = options }
  end
  return mounts
end
