-- The cycles of a running thread that presents nothing. Each is written to a log of presents as a
-- marked frame, so that the rest of a watch takes it for one.

local events = require "benchlab.trace.record.events"
local failure = require "benchlab.system.failure"
local helpers = require "benchlab.trace.record.helper"
local hooks = require "benchlab.trace.record.hooks"
local new_cutter = require "benchlab.trace.watch.linux.cutter"
local tasks = require "benchlab.system.tasks"
local terminal = require "benchlab.system.terminal"

local RINGS = { 64 << 10, 256 << 10, 64 << 10, 64 << 10 }

---A record's type, and the bits of its `misc`.
local SWITCH, IS_OUT, IS_PREEMPTED = 14, 1 << 13, 1 << 14

---@class LiveCycles
---@field log string
---@field package file file*
---@field package count integer
---@field package helper Helper
---@field package cutter Cutter
---@field package pid integer
---@field package tid integer
---@field package blocked_since integer?
---@field package has_warned boolean?
local Cycles = {}
Cycles.__index = Cycles

---@param self LiveCycles
---@return { ts: integer, misc: integer }[] switches of the thread that are new, in order
local function receive(self)
  local switches, channel = {}, self.helper.channel
  while channel:wait(0) do
    local records, at = failure.check(channel:receive(), "the recorder was ended"), 1
    while at < #records do
      local kind, misc, size, _, tid, ts = ("<I4I2I2I4I4i8"):unpack(records, at)
      switches[#switches + 1] = kind == SWITCH and tid == self.tid and { ts = ts, misc = misc }
        or nil
      at = at + size
    end
  end
  table.sort(switches, function(a, b)
    return a.ts < b.ts
  end)
  return switches
end

function Cycles:poll()
  for _, switch in ipairs(receive(self)) do
    local since = self.blocked_since
    self.blocked_since = switch.misc & (IS_OUT | IS_PREEMPTED) == IS_OUT and switch.ts or nil
    if since and not self.blocked_since and self.cutter:begins(switch.ts, switch.ts - since) then
      self.count = self.count + 1
      hooks.mark_frame(self.file, self.count, switch.ts, self.pid, self.tid)
    end
  end
  if not self.has_warned and self.cutter:is_irregular() then
    self.has_warned = true
    terminal.warn "that thread is not periodic, so in a long cycle it may just have had nothing to do"
  end
end

function Cycles:close()
  self.helper:close()
end

---@param pid integer
---@param wanted string a name or an id
---@return integer tid
local function find_thread(pid, wanted)
  local found, all = {}, {}
  for i, tid in ipairs(tasks.of(pid)) do
    local name = tasks.name(pid, tid)
    all[i] = ("%s (%d)"):format(name, tid)
    found[#found + 1] = (name == wanted or tid == math.tointeger(wanted)) and tid or nil
  end
  if #found ~= 1 then
    failure.raise(
      "'%s' names %d threads of process %d; give --thread one of these: %s",
      wanted,
      #found,
      pid,
      table.concat(all, ", ", 1, math.min(#all, 30))
    )
  end
  return found[1]
end

---@param pid integer
---@param thread string as given to --thread
---@param folder string for the log
---@param size integer of the log
---@return LiveCycles
return function(pid, thread, folder, size)
  local self = { pid = pid, tid = find_thread(pid, thread), count = 0, cutter = new_cutter() }
  self.log, self.helper = folder .. "/cycles", helpers.start()
  hooks.new_log(self.log, size)
  self.file = failure.check(io.open(self.log, "r+b"))
  self.file:setvbuf "no"

  local request = { table.concat(RINGS, " ") .. " 0" }
  for i, event in ipairs(events.switches_only()) do
    request[i + 1] = events.encode(event)
  end
  failure.check(self.helper:ask("follow", { ("%d/%d"):format(pid, self.tid) }))
  local opened, message = self.helper:ask("open", request)
  if not opened then failure.raise("cannot follow thread %d: %s", self.tid, message) end
  self.helper.channel:send "start\n"
  return setmetatable(self, Cycles)
end
