-- The processes and threads that are running, from /proc.

local files = require "benchlab.system.files"
local lfs = require "lfs"

local tasks = {}

---@param folder string in /proc, which can go at any moment
---@return integer[] numbers that name its entries
function tasks.numbered_in(folder)
  local numbers = {}
  pcall(function()
    for name in lfs.dir(folder) do
      numbers[#numbers + 1] = math.tointeger(name:match "^%d+$")
    end
  end)
  return numbers
end

---@param pid integer? nil for all processes
---@return integer[] ids of its threads; none if it has ended
function tasks.of(pid)
  return tasks.numbered_in(pid and ("/proc/%d/task"):format(pid) or "/proc")
end

---@param pid integer
---@param tid integer
---@return string name empty if it has ended
function tasks.name(pid, tid)
  return (files.read(("/proc/%d/task/%d/comm"):format(pid, tid)) or ""):match "[^\n]*"
end

---Any thread can start a process.
---@param pid integer
---@param found integer[]?
---@return integer[] pids of it, and of all that it has started, and those in turn
function tasks.family(pid, found)
  found = found or {}
  found[#found + 1] = pid
  for _, tid in ipairs(tasks.of(pid)) do
    for child in (files.read(("/proc/%d/task/%d/children"):format(pid, tid)) or ""):gmatch "%d+" do
      tasks.family(math.tointeger(child) --[[@as integer]], found)
    end
  end
  return found
end

return tasks
