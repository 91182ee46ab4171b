-- The clips of a run: when each begins and ends, and the limit on their size. Another
-- process finishes each, so that the watch is never held up.

local capture = require "benchlab.trace.input.capture"
local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local folder = require "benchlab.trace.record.folder"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"
local watched = require "benchlab.trace.input.watched"

---A hitch is judged against the frames on both sides of it. One frame can keep a clip going for
---`LONGEST`. After as long, a clip grows only so that it does not end within a hitch.
local BEFORE, AFTER, JUST_AFTER, LONGEST = 600000000, 400000000, 20000000, 10000000000

---@class Clip
---@field name string
---@field from integer on the monotonic clock
---@field to integer
---@field worst number the longest excess of its frames; infinite if the user asked for it
---@field bytes integer?
---@field is_ending boolean?

---What writes a clip's files on one system. Its functions raise when they no longer can.
---@class ClipWriter
---@field system string its version
---@field saving Span? the latest time that it spent saving, if that can itself make frames slow
---@field begin fun(self: ClipWriter, clip: Clip, path: string)
---@field advance fun(self: ClipWriter, clip: Clip, path: string, now: integer): boolean true once whole
---@field check fun(self: ClipWriter)
---@field finisher fun(self: ClipWriter, path: string, start: integer): Program that runs `trace clip`

---@class ClipSettings
---@field folder string
---@field start integer of the run
---@field most_bytes number
---@field writer ClipWriter

---@class Clips: ClipSettings
---@field saved Clip[]
---@field dropped integer
---@field package current Clip? being written
---@field package next Clip? waiting for that to end
---@field package unfinished Clip[]
---@field package finisher Process? of the first of those
---@field package count integer
local Clips = {}
Clips.__index = Clips

---@param clip Clip
---@param name string?
---@return string
function Clips:path_of(clip, name)
  local path = folder.join(self.folder, clip.name)
  return name and folder.join(path, name) or path
end

function Clips:save_index()
  local listed = {}
  for i, clip in ipairs(self.saved) do
    local times = { name = clip.name, from_ns = clip.from - self.start }
    times.to_ns = clip ~= self.current and clip.to - self.start or nil
    listed[i] = json.object(times, { "name", "from_ns", "to_ns" })
  end
  local index = { schema = 1, clips = listed, dropped = self.dropped }
  index.platform, index.kernel = system.platform, self.writer.system
  index.cpus = #require("benchlab.core.machine").allowed()
  output.save(self.folder .. "/" .. watched.INDEX, json.encode(index))
end

---@param self Clips
---@param clip Clip
local function begin(self, clip)
  self.count = self.count + 1
  clip.name = ("clip-%04d"):format(self.count)
  local previous = self.saved[#self.saved]
  clip.from = math.max(clip.from, self.start, previous and previous.to or 0)
  clip.to = math.max(clip.to, clip.from)
  failure.check(files.make_folder(self:path_of(clip)))
  self.writer:begin(clip, self:path_of(clip))
  self.current, self.saved[#self.saved + 1] = clip, clip
  self:save_index()
end

---Asks for the time around a frame, which may be open and asked for again.
---@param ts integer
---@param dur integer
---@param excess number
function Clips:want(ts, dur, excess)
  local saving = excess < math.huge and self.writer.saving
  if saving and ts < saving.ts + saving.dur and ts + dur > saving.ts then return end
  local current = self.current
  local growing = current and not current.is_ending and current or nil
  local is_young = growing and ts < growing.from + LONGEST
  local is_within = growing and ts < math.min(growing.to, growing.from + 2 * LONGEST)
  local to = ts + math.min(dur, LONGEST) + (is_within and not is_young and JUST_AFTER or AFTER)
  local is_shared = current and (to <= current.to or is_young or is_within)
  local clip = is_shared and current or self.next
  if not clip then
    local previous = self.saved[#self.saved]
    if previous and ts < previous.to - AFTER then return end
    clip = { name = "", from = ts - BEFORE, to = to, worst = 0 }
    self.next = clip
  end
  clip.to, clip.worst = math.max(clip.to, to), math.max(clip.worst, excess)
end

---@param self Clips
local function drop_mildest(self)
  local total, mildest = 0, nil
  for i, clip in ipairs(self.saved) do
    total = total + (clip.bytes or 0)
    if clip.bytes and (not mildest or clip.worst < self.saved[mildest].worst) then mildest = i end
  end
  if total <= self.most_bytes then return end
  local clip = table.remove(self.saved, mildest)
  self.dropped = self.dropped + 1
  self:save_index()
  files.remove(self:path_of(clip))
  local what = clip.worst < math.huge and "its worst frame lost " .. units.time(clip.worst)
    or "you asked for it"
  terminal.note(("Dropped %s to keep within --disk-limit; %s."):format(clip.name, what))
  return drop_mildest(self)
end

---@param self Clips
---@param patience number?
local function finish_next(self, patience)
  if self.finisher and not self.finisher:wait(patience) then return end
  if self.finisher then
    local clip = table.remove(self.unfinished, 1)
    self.finisher, clip.bytes = nil, 0
    for name in lfs.dir(self:path_of(clip)) do
      local own = name ~= capture.KERNEL_SYMBOLS and lfs.attributes(self:path_of(clip, name))
      clip.bytes = clip.bytes + (own and own.mode == "file" and own.size or 0)
    end
    drop_mildest(self)
  end
  if not self.unfinished[1] then return end
  local program = self.writer:finisher(self:path_of(self.unfinished[1]), self.start)
  program.stdin, program.own_group = false, true
  self.finisher = failure.check(process.start(program))
  core.run_when_idle(self.finisher:id())
end

---@param self Clips
---@param now integer
local function advance(self, now)
  local clip = self.current
  if clip and self.writer:advance(clip, self:path_of(clip), now) then
    self.current = nil
    self:save_index()
    table.insert(self.unfinished, clip)
  end
  self.writer:check()
  if self.next and not self.current then
    clip, self.next = self.next, nil
    begin(self, assert(clip))
  end
end

---To be called many times a second. Raises when clips can no longer be saved.
---@param now integer
function Clips:poll(now)
  advance(self, now)
  finish_next(self, 0)
end

---Returns once all are whole.
---@param now integer the end of the run
function Clips:finish(now)
  while self.current or self.next do
    for _, clip in pairs { self.current, self.next } do
      clip.to = math.min(clip.to, now)
    end
    advance(self, math.maxinteger)
    core.pause(5)
  end
  while self.unfinished[1] do
    finish_next(self)
  end
end

---@param settings ClipSettings
---@return Clips
return function(settings)
  local self = setmetatable({ saved = {}, unfinished = {}, dropped = 0, count = 0 }, Clips)
  for name, value in pairs(settings) do
    self[name] = value
  end
  return self
end
