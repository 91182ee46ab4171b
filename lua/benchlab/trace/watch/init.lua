-- trace watch: logs every frame of a game, and saves a clip around each hitch. Whatever goes wrong
-- here, the game goes on, and it is waited for.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local folder = require "benchlab.trace.record.folder"
local frame_log = require "benchlab.trace.input.frame_log"
local new_clips = require "benchlab.trace.watch.clips"
local new_streams = require "benchlab.trace.watch.streams"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"
local watched = require "benchlab.trace.input.watched"

---@class WatchRequest
---@field preset Preset
---@field trigger fun(frame: LiveFrame): any
---@field folder string
---@field has_folder boolean?
---@field command string[]
---@field pid integer? in place of a command
---@field process string? likewise, on Windows: a name
---@field thread string? on Linux, of that pid: its cycles stand for frames
---@field most_bytes number

---A game, as its system lets it be watched. The first three functions are called in this order.
---@class Watched
---@field open_presents fun(self: Watched)
---@field open_clips fun(self: Watched): ClipWriter? nil if nothing can be recorded
---@field begin fun(self: Watched) lets a launched game run, and says what is watched
---@field presents LivePresents|WindowsPresents|nil
---@field lag integer how late presents can arrive, by which the watch's clock is behind
---@field has_launched boolean? a game that must be waited for
---@field has_ended fun(self: Watched): boolean
---@field refresh fun(self: Watched) brings the presents up to date
---@field do_chores fun(self: Watched)
---@field wait fun(self: Watched, open: LiveFrame?, tid: integer?, latest: integer) or till a frame is late
---@field close_clips fun(self: Watched)
---@field close fun(self: Watched) ends all recording, however far it was started
---@field await fun(self: Watched): integer the game's status

---How often the chores are done, and the frames are written. An open frame is given to the trigger
---only after `LONG_FRAME`, so that saving a clip does not add to a short hitch. Much later, a flood of
---events, as from a disk, could have overwritten its start.
local CHORES, FLUSHES, LONG_FRAME = 50000000, 1000000000, 100000000

---The pause, speed and step of Lua's collector. Its usual steps would keep a game from a CPU for 2 ms.
local IN_SMALL_STEPS, AS_USUAL = { 200, 20, 10 }, { 200, 100, 13 }

---@class WatchLoop
---@field request WatchRequest
---@field game Watched
---@field streams LiveStreams
---@field clips Clips? while they can be saved
---@field log file*
---@field encoder FrameLogEncoder
---@field unwritten string[] of the log
local Watch = {}
Watch.__index = Watch

---@param frame LiveFrame?
function Watch:judge(frame)
  if not frame then return end
  self:with_clips(function(clips)
    if self.request.trigger(frame) then
      clips:want(frame.ts, frame.dur, frame.dur - frame.typical)
    end
  end)
end

---@param now integer
---@return LiveFrame? open
function Watch:look(now)
  self.game:refresh()
  if self.game.presents then
    self.game.presents:each_begun(now, function(source, start)
      self:judge(self.streams:add(source, start))
    end)
  end
  local open = self.streams:open_frame(now)
  if open and open.dur >= LONG_FRAME then self:judge(open) end
  return open
end

---This is done a little at a time, since the game may be waiting for the CPU.
---@param before integer presents that began from then on are waited for
function Watch:encode(before)
  if not self.game.presents then return end
  self.game.presents:each_ended(before, function(source, start, stop)
    table.insert(self.unwritten, self.encoder:present(source, start, stop))
  end)
end

---@param now integer
function Watch:flush(now)
  local written, message = self.log:write(table.concat(self.unwritten) .. self.encoder:time(now))
  if not written then failure.raise("cannot write %s: %s", watched.FRAMES, message) end
  self.unwritten = {}
end

---Frames are still logged when clips cannot be saved.
---@param work fun(clips: Clips)
function Watch:with_clips(work)
  if not self.clips then return end
  local ok, message = xpcall(work, failure.describe, self.clips)
  if ok then return end
  self.clips = nil
  self.game:close_clips()
  terminal.warn(message .. "; no more clips are saved")
end

---@param now integer
function Watch:do_chores(now)
  self.game:do_chores()
  self:encode(now - 10000000000)
  self:with_clips(function(clips)
    if core.clip_requested() then clips:want(now - 1000000000, 1000000000, math.huge) end
    clips:poll(now)
  end)
end

function Watch:follow()
  local chores, flush, lag = 0, 0, self.game.lag
  repeat
    local now, has_ended = system.now() - lag, false
    local open = self:look(now)
    if now >= chores then
      self:do_chores(now)
      chores, has_ended = now + CHORES, self.game:has_ended()
    end
    if now >= flush then
      self:flush(now)
      flush = now + FLUSHES
    end
    self.game:wait(open, open and self.streams.latest.source.tid, chores + lag)
  until has_ended
  local now = system.now()
  for _ = 1, lag // CHORES do
    core.pause(math.ceil(CHORES / 1e6))
    self:look(math.min(system.now() - lag, now))
  end
  self:look(now)
  self:encode(math.maxinteger)
  self:flush(now)
  self:with_clips(function(clips)
    clips:finish(now)
  end)
end

function Watch:start()
  local request, start = self.request, system.now()
  self.game:open_presents()
  folder.creation(request.folder, request.has_folder).run()
  self.log, self.encoder =
    failure.check(io.open(folder.join(request.folder, watched.FRAMES), "wb")), frame_log.encoder()
  self.log:setvbuf "no"
  self.log:write(frame_log.MAGIC .. self.encoder:time(start))
  local writer = self.game:open_clips()
  self.clips = writer
    and new_clips {
      folder = request.folder,
      start = start,
      most_bytes = request.most_bytes,
      writer = writer,
    }
  if self.clips then self.clips:save_index() end
  self.game:begin()
end

function Watch:report()
  local path, presents = self.request.folder, self.game.presents
  local asked =
    { out = path .. "/report.txt", json = path .. "/report.json", html = path .. "/report.html" }
  asked.sections = { "overview", "frames", "explain" }
  if presents and presents.lost > 0 then
    terminal.warn(
      units.counted(presents.lost, "present or mark", "presents or marks")
        .. " came too fast to be logged"
    )
  end
  collectgarbage()
  require "benchlab.trace.report.analyze"({ path }, asked)
  io.stderr:write(failure.check(files.read(asked.out)))
  terminal.note("The run and its reports are in " .. path)
end

---@param request WatchRequest
---@return integer status the game's
return function(request)
  local game = (
    system.platform == "linux" and require "benchlab.trace.watch.linux"
    or require "benchlab.trace.watch.windows"
  )(request)
  local self =
    setmetatable({ request = request, game = game, streams = new_streams(), unwritten = {} }, Watch)
  core.defer_stop(true)
  local ok, message = xpcall(function()
    self:start()
    collectgarbage("incremental", table.unpack(IN_SMALL_STEPS))
    self:follow()
  end, failure.describe)
  game:close()
  collectgarbage("incremental", table.unpack(AS_USUAL))
  if not ok and not game.has_launched then error(message, 0) end
  if not ok then pcall(terminal.warn, message .. "; the game goes on unwatched") end

  local status = game:await()
  core.defer_stop(false)
  if self.log then
    ok, message = xpcall(self.report, failure.describe, self)
    if not ok then pcall(terminal.warn, "no report: " .. message) end
  end
  return status
end
