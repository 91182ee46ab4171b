-- Follows the hooks' log while the game runs. src/readers/perf/present_log.h describes it.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local namespaces = require "benchlab.trace.record.namespaces"
local tasks = require "benchlab.system.tasks"

local ENTRY, LAST_FRAME_KIND = 32, 4

---An entry that is still unfinished after this long is taken as it is.
local PATIENCE = 1e9

---@class LivePresents
---@field ids LoggedIds
---@field lost integer entries that were overwritten before they were read
---@field package file file*
---@field package room integer
---@field package begun integer entries that `each_begun` has given
---@field package ended integer likewise for `each_ended`
---@field package newest integer start
---@field package stuck_since integer?
---@field package sources table<string, PresentSource> by the last 16 bytes of an entry
---@field package source_count integer
local Presents = {}
Presents.__index = Presents

---@return integer
function Presents:count()
  self.file:seek("set", 8)
  return (("<i8"):unpack(self.file:read(8)))
end

---@param from integer
---@param to integer
---@return string entries
---@return integer first of those, which is later if some are overwritten
function Presents:read(from, to)
  local pieces, first = {}, math.max(from, to - self.room, 0)
  from = first
  while from < to do
    local length = math.min(to - from, self.room - from % self.room)
    self.file:seek("set", ENTRY + from % self.room * ENTRY)
    pieces[#pieces + 1], from = self.file:read(length * ENTRY), from + length
  end
  return table.concat(pieces), first
end

---@param self LivePresents
---@param key string
---@return PresentSource
local function source_of(self, key)
  if self.sources[key] then return self.sources[key] end
  if self.source_count == 4096 then
    self.sources, self.source_count = {}, 0
  end
  local swap_chain, tid, pid, kind = ("<i8I4I3B"):unpack(key)
  self.ids:poll()
  pid, tid = self.ids:outer(pid, tid)
  local source = { pid = pid, tid = tid, kind = kind, swap_chain = swap_chain }
  source.process, source.thread = tasks.name(pid, pid), tasks.name(pid, tid)
  self.sources[key], self.source_count = source, self.source_count + 1
  return source
end

---Visits the frames' entries that are new. The kernel can stop a thread half-way through writing one,
---and then the place still holds an old start, or none.
---@param now integer
---@param visit fun(source: PresentSource, start: integer)
function Presents:each_begun(now, visit)
  local entries, first = self:read(self.begun, self:count())
  self.begun = first
  for at = 1, #entries - ENTRY + 1, ENTRY do
    local start, _, key = ("<i8i8c16"):unpack(entries, at)
    if start == 0 or start < self.newest - PATIENCE then
      self.stuck_since = self.stuck_since or now
      if now - self.stuck_since < PATIENCE then return end
    elseif key:byte(16) <= LAST_FRAME_KIND then
      self.newest = math.max(self.newest, math.min(start, now))
      visit(source_of(self, key), start)
    end
    self.begun, self.stuck_since = self.begun + 1, nil
  end
end

---Visits them again, once their calls have had time to return.
---@param before integer
---@param visit fun(source: PresentSource, start: integer, stop: integer)
function Presents:each_ended(before, visit)
  local entries, first = self:read(self.ended, self.begun)
  self.lost, self.ended = self.lost + first - self.ended, first
  for at = 1, #entries - ENTRY + 1, ENTRY do
    local start, stop, key = ("<i8i8c16"):unpack(entries, at)
    local kind = key:byte(16)
    if stop == 0 and kind < LAST_FRAME_KIND and start >= before then return end
    if start > 0 and kind <= LAST_FRAME_KIND then visit(source_of(self, key), start, stop) end
    self.ended = self.ended + 1
  end
end

---@param from integer
---@return string entries of every kind, which begin with all that started from then on
function Presents:since(from)
  local count = self:count()
  local low, high = math.max(count - self.room, 0), count
  while low < high do
    local middle = (low + high) // 2
    if ("<i8"):unpack((self:read(middle, middle + 1))) < from then
      low = middle + 1
    else
      high = middle
    end
  end
  return self.ids:translate((self:read(low, count)))
end

---Sleeps until `due`, which each new frame puts off to `patience` after its start.
---@param due integer
---@param patience integer
---@param latest integer
function Presents:await_late(due, patience, latest)
  core.await_late_frame(self.file, self.room, due, patience, latest)
end

---Passes over all that the log has so far.
function Presents:skip()
  self.begun = self:count()
  self.ended = self.begun
end

---@param log string
---@return LivePresents
return function(log)
  local file = failure.check(io.open(log, "rb"))
  file:setvbuf "no"
  local self = { file = file, ids = namespaces.follow(log), room = file:seek "end" // ENTRY - 1 }
  if self.room < 1 then failure.raise("%s is no log of presents", log) end
  self.begun, self.ended, self.lost, self.newest = 0, 0, 0, 0
  self.sources, self.source_count = {}, 0
  return setmetatable(self, Presents)
end
