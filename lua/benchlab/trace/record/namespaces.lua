-- The ids in a log of presents, as the kernel's events have them. A game in a pid namespace of its
-- own logs the ids that it has there. Only /proc knows both, and only while the thread lives.

local files = require "benchlab.system.files"
local lfs = require "lfs"
local tasks = require "benchlab.system.tasks"

local namespaces = {}

local ENTRY, IDS_AT, PID_MASK = 32, 24, 0xFFFFFF
---How many of the newest entries one poll looks at.
local MOST_POLLED = 4096
---Added to the id of a thread that was never found, since the kernel gives none so high.
local NO_SUCH_THREAD = 1 << 22

---@class LoggedIds
---@field log string
---@field count integer of the log's entries at the last poll
---@field seen table<integer, true> threads that were looked for, by `key`
---@field processes table<integer, integer|false> outer by inner id; false when several have it
---@field threads table<integer, integer> outer ids by `key`
local Ids = {}
Ids.__index = Ids

---@param pid integer
---@param tid integer
---@return integer
local function key(pid, tid)
  return pid << 32 | tid
end

---@param task string its folder in /proc
---@return integer? id that it has in its own namespace; nil if that is ours
local function inner_id(task)
  local ids = (files.read(task .. "/status") or ""):match "\nNSpid:([^\n]*)"
  return ids and math.tointeger(ids:match "%d%s+(%d+)%s*$")
end

---By its inode, since it can have another path in a container.
---@param log string
---@param pid integer
---@return boolean
local function is_mapped_by(log, pid)
  local pattern = (" rw%%-s %%x+ %%x+:%%x+ %u "):format(lfs.attributes(log, "ino") or 0)
  return (files.read(("/proc/%d/maps"):format(pid)) or ""):find(pattern) ~= nil
end

---@param self LoggedIds
---@param pid integer as logged
local function find_process(self, pid)
  for _, outer in ipairs(tasks.of()) do
    if inner_id("/proc/" .. outer) == pid and is_mapped_by(self.log, outer) then
      self.processes[pid] = self.processes[pid] == nil and outer
    end
  end
end

---@param self LoggedIds
---@param pid integer as logged
local function find_threads(self, pid)
  local is_outside = not inner_id("/proc/" .. pid) and is_mapped_by(self.log, pid)
  if self.processes[pid] == nil and not is_outside then find_process(self, pid) end
  if not self.processes[pid] then return end
  for _, outer in
    ipairs(tasks.of(self.processes[pid] --[[@as integer]]))
  do
    local tid = inner_id(("/proc/%d/task/%d"):format(self.processes[pid], outer))
    if tid then self.threads[key(pid, tid)] = outer end
  end
end

---@param self LoggedIds
---@return string entries the newest of those since the last call
local function read_new(self)
  local file <close> = io.open(self.log, "rb")
  local header = file and file:read(ENTRY)
  local room = file and file:seek "end" // ENTRY - 1
  if not file or room < 1 then return "" end
  local count, pieces = ("<i8"):unpack(header, 9), {}
  local from = math.max(self.count, count - MOST_POLLED, count - room)
  while from < count do
    local length = math.min(count - from, room - from % room)
    file:seek("set", ENTRY + from % room * ENTRY)
    pieces[#pieces + 1], from = file:read(length * ENTRY), from + length
  end
  self.count = math.max(count, 0)
  return table.concat(pieces)
end

---Call it a few times a second while the game runs. It reads /proc only for a new thread.
function Ids:poll()
  local entries, changed = read_new(self), {}
  for at = IDS_AT + 1, #entries - 7, ENTRY do
    local tid, pid = ("<I4I3"):unpack(entries, at)
    if pid > 0 and not self.seen[key(pid, tid)] then
      self.seen[key(pid, tid)], changed[pid] = true, true
    end
  end
  for pid in pairs(changed) do
    find_threads(self, pid)
  end
end

---@param pid integer as logged
---@param tid integer
---@return integer pid in the kernel's events
---@return integer tid
function Ids:outer(pid, tid)
  local outer = self.processes[pid]
  if not outer then return pid, tid end
  return outer, self.threads[key(pid, tid)] or NO_SUCH_THREAD | tid & PID_MASK
end

---@param entries string of the log, without its header
---@return string entries with outer ids
function Ids:translate(entries)
  if not next(self.processes) then return entries end
  local outer = setmetatable({}, {
    __index = function(known, ids)
      local tid, pid = ("<I4I3"):unpack(ids)
      pid, tid = self:outer(pid, tid)
      known[ids] = ("<I4I3"):pack(tid, pid)
      return known[ids]
    end,
  })
  local pattern = ("(%s)(%s)(.)"):format(("."):rep(IDS_AT), ("."):rep(ENTRY - IDS_AT - 1))
  return (
    entries:gsub(pattern, function(before, ids, kind)
      return before .. outer[ids] .. kind
    end)
  )
end

---@param log string
---@return LoggedIds
function namespaces.follow(log)
  return setmetatable({ log = log, count = 0, seen = {}, processes = {}, threads = {} }, Ids)
end

return namespaces
