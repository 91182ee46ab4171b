-- A watch on Windows: presents from a real-time session, and the rest from rings. All sessions are
-- opened before the game is launched, since its anti-cheat may forbid new ones.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local find_game = require "benchlab.trace.watch.windows.game"
local follow_presents = require "benchlab.trace.watch.windows.presents"
local guard = require "benchlab.trace.record.windows.guard"
local rings = require "benchlab.trace.watch.windows.rings"
local sessions = require "benchlab.trace.record.windows.sessions"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"
local terminal = require "benchlab.system.terminal"

local FUNCTION_KEY = 9

---@type SessionSettings
local REAL_TIME =
  { mode = sessions.MODES.real_time, buffer_kib = 16, fewest_buffers = 256, most_buffers = 1024 }

---@class WindowsWatch: Watched
---@field presents WindowsPresents?
---@field package request WatchRequest
---@field package game WindowsGame
---@field package guard Guard?
---@field package running table<string, true> the sessions that it has opened
---@field package rings Rings?
---@field package scratch { path: string }?
local Windows = { lag = 750000000 }
Windows.__index = Windows

---@param self WindowsWatch
---@param name string
---@param settings SessionSettings
---@return Session?
---@return string? message
local function open(self, name, settings)
  local session, message = sessions.start(name, settings)
  if session and not self.running[name] then
    self.running[name] = true
    self.guard:add(name)
  end
  return session, message
end

---The rings and the game start here too, before a refusal could leave a folder behind.
function Windows:open_presents()
  self.guard, self.scratch = guard.start(), temporary.folder()
  self.rings = rings.start(self.request.preset, self.scratch.path, function(name, settings)
    return open(self, name, settings)
  end)
  self.presents = follow_presents(failure.check(open(self, sessions.LIVE, REAL_TIME)), self.game)
  if not self.request.command[1] then return end
  self.game:launch(self.request.command)
  self.has_launched = true
  terminal.warn(
    "the game runs as an administrator too; to avoid that, start it yourself and give --process"
  )
end

---@return ClipWriter?
function Windows:open_clips()
  return self.rings
end

function Windows:begin()
  local request, key = self.request, "Ctrl+Shift+F" .. FUNCTION_KEY
  local has_key = core.register_hotkey(FUNCTION_KEY)
  if not has_key then
    terminal.warn(("another program has %s, so no key saves a clip"):format(key))
  end
  terminal.note(
    ("Watching %s until it ends, or until Ctrl-C.%s"):format(
      request.process or request.command[1] or "process " .. request.pid,
      has_key and (" %s saves a clip."):format(key) or ""
    )
  )
end

---@return boolean
function Windows:has_ended()
  return core.stop_requested() or self.game:has_ended()
end

function Windows:refresh()
  self.presents:refresh()
end

function Windows.do_chores() end

---@param latest integer
function Windows.wait(_, _, _, latest)
  core.pause(math.max(latest - system.now(), 0) // 1000000 + 1)
end

---@param self WindowsWatch
---@param spared string?
local function stop_sessions(self, spared)
  local names = {}
  for _, name in ipairs(sessions.OURS) do
    names[#names + 1] = self.running[name] and name ~= spared and name or nil
  end
  local _, problem = sessions.stop_all(names)
  if problem then pcall(terminal.warn, problem) end
end

function Windows:close_clips()
  stop_sessions(self, sessions.LIVE)
end

function Windows:close()
  local _scratch <close> = self.scratch
  stop_sessions(self)
  if self.presents then self.presents:close() end
  if self.guard then self.guard:dismiss() end
end

---@return integer
function Windows:await()
  return self.game:await()
end

---@param request WatchRequest
---@return WindowsWatch
return function(request)
  if not core.is_elevated() then failure.raise(sessions.NOT_ELEVATED) end
  return setmetatable({ request = request, game = find_game(request), running = {} }, Windows)
end
