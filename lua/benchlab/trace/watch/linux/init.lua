-- A watch on Linux: presents from the hooks' log, and the kernel's events from the helper.

local context = require "benchlab.trace.input.context"
local core = require "benchlab.core.recorder"
local events = require "benchlab.trace.record.events"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local follow_cycles = require "benchlab.trace.watch.linux.cycles"
local follow_presents = require "benchlab.trace.watch.linux.presents"
local launch = require "benchlab.trace.record.launch"
local lfs = require "lfs"
local new_watchdog = require "benchlab.trace.watch.linux.watchdog"
local new_writer = require "benchlab.trace.watch.linux.writer"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"
local terminal = require "benchlab.system.terminal"
local watch_events = require "benchlab.trace.watch.linux.events"
local watch_files = require "benchlab.trace.record.file_names"
local watch_throttling = require "benchlab.trace.record.throttling"

local LOG_SIZE, RECENT_FILES = 2 << 20, 2000

---@class LinuxWatch: Watched
---@field presents LivePresents?
---@field package request WatchRequest
---@field package game Launched?
---@field package pid integer
---@field package scratch { path: string }
---@field package kernel KernelRecording
---@field package cycles LiveCycles?
---@field package watchdog Watchdog?
---@field package file_names FileNames?
---@field package throttling Throttling?
local Linux = { lag = 0 }
Linux.__index = Linux

---@param pid integer
---@return string? log the hooks' that it was started with
local function log_of(pid)
  local environment, message = files.read(("/proc/%d/environ"):format(pid))
  if not environment then failure.raise("cannot watch process %d: %s", pid, message) end
  local path = ("\0" .. environment):match "\0BENCHLAB_PRESENTS=(/[^\0]*)"
  path = path and ("/proc/%d/root%s"):format(pid, path)
  return path and lfs.attributes(path, "mode") == "file" and path or nil
end

function Linux:open_presents()
  local log = self.game and self.game.log or not self.game and log_of(self.pid)
  self.scratch = self.game and self.game.scratch or temporary.folder()
  if self.request.thread then
    self.cycles = follow_cycles(self.pid, self.request.thread, self.scratch.path, LOG_SIZE)
    log = self.cycles.log
  end
  self.presents = log and follow_presents(log) or nil
end

---@return ClipWriter?
function Linux:open_clips()
  local kernel = watch_events.prepare(self.request.preset)
  self.kernel = kernel
  kernel:warn_of_limits()
  if kernel.events[1] and not kernel.is_whole then
    terminal.warn "without that privilege the clock runs for each thread, which can cost a tenth of the frame rate"
  end
  if not self.presents then
    terminal.warn "that process has no present hooks, so no frames trigger a clip; try --thread"
  end
  if not kernel.events[1] then return nil end

  watch_events.open(kernel, self.pid)
  failure.attempt(kernel.save_symbols, kernel, self.request.folder) -- or else the first clip fails
  kernel:start()
  local throttling = watch_throttling(self.pid)
  self.file_names = events.named(kernel.events, "block:block_rq_issue")
    and watch_files(self.pid, RECENT_FILES)
  self.throttling = throttling
  self.watchdog = events.named(kernel.events, "sched:sched_switch") and new_watchdog(kernel)
  return new_writer {
    folder = self.request.folder,
    scratch = self.scratch.path,
    kernel = kernel,
    presents = self.presents,
    context = function()
      local names = self.file_names and self.file_names:all() or {}
      return context.encode(names, throttling:since(system.now() - 60000000000))
    end,
  }
end

function Linux:refresh()
  if self.cycles then self.cycles:poll() end
end

function Linux:begin()
  self:refresh()
  if self.presents then self.presents:skip() end
  core.pass_signals_to(self.game and self.pid)
  local own = (files.read "/proc/self/stat" or ""):match "%d+"
  terminal.note(
    ("Watching until process %d ends. 'kill -USR1 %s' saves a clip."):format(self.pid, own)
  )
  if self.game then self.game:release() end
end

---@return boolean
function Linux:has_ended()
  if self.game then return self.game:has_ended() end
  local state = files.read(("/proc/%d/stat"):format(self.pid))
  return core.stop_requested() or not state or state:find "%) Z [^)]*$" ~= nil
end

function Linux:do_chores()
  if self.presents then self.presents.ids:poll() end
  if self.file_names then self.file_names:poll() end
  if self.throttling then self.throttling:poll() end
end

---@param open LiveFrame?
---@param tid integer?
---@param latest integer
function Linux:wait(open, tid, latest)
  local due, patience = latest, 0
  if self.watchdog and open and tid then
    due, patience = self.watchdog:look(open, tid)
  end
  if not self.presents then return core.pause(math.max(latest - system.now(), 0) // 1000000 + 1) end
  self.presents:await_late(due, patience, latest)
end

function Linux:close_clips()
  if self.kernel then self.kernel:stop() end
  if self.file_names then self.file_names:close() end
  self.watchdog, self.file_names, self.throttling = nil, nil, nil
end

function Linux:close()
  self:close_clips()
  if self.kernel and self.kernel.symbols_path then os.remove(self.kernel.symbols_path) end
  if self.cycles then self.cycles:close() end
end

---@return integer
function Linux:await()
  if not self.game then return 0 end
  core.pass_signals_to(self.game.pid)
  return self.game:await()
end

---@param request WatchRequest
---@return LinuxWatch
return function(request)
  core.use_little_memory()
  if not request.pid then launch.check(request.command[1]) end
  local game = not request.pid and launch.hold(request.command, true, LOG_SIZE) or nil
  local self = { request = request, game = game, has_launched = game ~= nil }
  self.pid = request.pid or assert(game).pid
  return setmetatable(self, Linux)
end
