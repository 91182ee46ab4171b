-- A stack at every wait would cost too much. So the stacks of a game's waiting threads are copied
-- only while a frame is overdue, and less often the longer that lasts.

local files = require "benchlab.system.files"
local mappings_of = require "benchlab.trace.record.mappings"
local rules = require "benchlab.trace.rules"
local symbols = require "benchlab.core.symbols"
local tasks = require "benchlab.system.tasks"
local unwind = require "benchlab.core.unwind"

local MOST_THREADS, LONGEST_PAUSE, GIVES_UP_AFTER = 64, 100000000, 10000000000

---@class Watchdog
---@field package kernel KernelRecording
---@field package functions KallsymsIndex?
---@field package frame integer? the start of the one that is being looked at
---@field package due integer
---@field package pid integer? of the process that was last looked at
---@field package unwinder Unwinder? for that process, if it runs under Wine
local Watchdog = {}
Watchdog.__index = Watchdog

---@param self Watchdog
---@param task string its folder in /proc
---@return integer? address within the function that the thread waits in
local function wait_address(self, task)
  local address = self.functions and self.functions:address_of(files.read(task .. "/wchan") or "0")
  return address and address + 1
end

---Wine makes system calls on a second stack. Only unwinding that tells where the game's own is.
---@param pid integer
---@return Unwinder?
local function unwinder_for_wine(pid)
  local mappings, is_wine = mappings_of(pid), false
  for _, mapping in ipairs(mappings) do
    is_wine = is_wine or mapping.path:find "/ntdll%.so$" ~= nil
  end
  if not is_wine then return nil end
  local unwinder = unwind.new()
  for _, mapping in ipairs(mappings) do
    unwinder:map(pid, mapping)
  end
  return unwinder
end

---@param self Watchdog
---@param pid integer
---@param first integer the render thread
local function copy_waits(self, pid, first)
  if pid ~= self.pid then
    self.pid, self.unwinder = pid, unwinder_for_wine(pid)
  end
  local function copy(tid)
    local address = wait_address(self, ("/proc/%d/task/%d"):format(pid, tid))
    if address or tid == first then
      self.kernel.recording:copy_wait(pid, tid, address, self.unwinder)
    end
  end
  copy(first)
  for i, tid in ipairs(tasks.of(pid)) do
    if tid ~= first and i <= MOST_THREADS then copy(tid) end
  end
end

---@param frame LiveFrame that is open
---@param tid integer its render thread
---@return integer due when to call again at the latest
---@return integer patience how long a frame may take before it is overdue
function Watchdog:look(frame, tid)
  local excess = math.max(
    (rules.get "hitch_factor" - 1) * frame.typical,
    rules.get "hitch_excess",
    math.min(3 * frame.spread, frame.typical / 2)
  )
  local now, patience =
    frame.ts + frame.dur, math.floor(frame.typical + math.min(excess, GIVES_UP_AFTER))
  if frame.ts ~= self.frame then
    self.frame, self.due = frame.ts, frame.ts + patience
  end
  if now >= self.due then
    copy_waits(self, frame.pid, tid)
    self.due = frame.dur < GIVES_UP_AFTER and now + math.min(frame.dur // 2, LONGEST_PAUSE)
      or math.maxinteger
  end
  return self.due, patience
end

---@param kernel KernelRecording
---@return Watchdog
return function(kernel)
  local functions = kernel.symbols_path and symbols.index_kallsyms(kernel.symbols_path)
  return setmetatable({ kernel = kernel, functions = functions }, Watchdog)
end
