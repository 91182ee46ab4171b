-- Whether a program works on several threads at once, and whether it waits.
--
-- CPU time cannot tell: a busy machine runs the threads one after another, and Go moves one
-- goroutine from thread to thread. So this looks at how many of them want a CPU, again and again.

local files = require "benchlab.system.files"
local system = require "benchlab.core.os"
local tasks = require "benchlab.system.tasks"

local threads = {}

local INTERVAL_NS, STARTING_LOOKS, LEAST_LOOKS, MOST_LOOKS = 2e6, 3, 70, 2000

---@param pid integer
---@return integer runnable of its threads, and of those of the processes that it has started
local function runnable(pid)
  local count = 0
  for _, each in ipairs(tasks.family(pid)) do
    for _, tid in ipairs(tasks.of(each)) do
      local stat = files.read(("/proc/%d/task/%d/stat"):format(each, tid)) or ""
      count = count + (stat:match "^.*%) (%a)" == "R" and 1 or 0)
    end
  end
  return count
end

---Watches it until it ends.
---@param child Process
---@return boolean is_single whether it was seen to want one CPU more often than several
---@return boolean never_waits whether it wanted one at every look, of enough to tell
function threads.watch(child)
  local looks = { [0] = 0, 0, 0 }
  for look = 1, MOST_LOOKS do
    if child:follow(INTERVAL_NS) or system.interrupted() then break end
    local count = math.min(runnable(child:id()), 2)
    looks[count] = looks[count] + (look > STARTING_LOOKS and 1 or 0)
  end
  -- It may end between a wait and the look that follows.
  return looks[1] > looks[2], looks[0] <= 1 and looks[1] + looks[2] >= LEAST_LOOKS
end

return threads
