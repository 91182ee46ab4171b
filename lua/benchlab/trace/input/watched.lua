-- The folder of a watched run. It opens as a trace that has only presents, and a list of its clips.

local capture = require "benchlab.trace.input.capture"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local frame_log = require "benchlab.trace.input.frame_log"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local temporary = require "benchlab.system.temporary"
local units = require "benchlab.format.units"

local watched = {}

watched.FRAMES, watched.INDEX = "frames.log", "run.json"

---Its times are from the start of the run.
---@class SavedClip
---@field path string
---@field from number
---@field to number

---@class WatchedRun
---@field copy { path: string } a capture with its presents
---@field clips SavedClip[] in order of time
---@field dropped integer clips that the limit on disk space left no room for
---@field windows string? its version, if the run was watched there
---@field problem string? why its list of clips, or part of that, is of no use
---@field sample Trace? its first clip that opens, without tables

---@param entries string[] of the hooks' log
---@param count integer
---@return fun(write: fun(...: string)) content of a presents.log
function watched.presents_log(entries, count)
  return function(write)
    write(("<c8i8c16"):pack("BLPRES01", count, ""))
    for _, some in ipairs(entries) do
      write(some)
    end
  end
end

---@param frames DecodedFrames
---@param index table
---@return string bytes of a perf.data with nothing but names and its two ends
local function names_only(frames, index)
  local writer = require("benchlab.trace.export.perf_data").new {
    events = { "dummy" },
    cpus = math.tointeger(index.cpus) and math.tointeger(index.cpus) & 0xFFFF,
    release = type(index.kernel) == "string" and index.kernel or "",
  }
  for _, source in ipairs(frames.sources) do
    writer:name({ ts = frames.first, pid = source.pid }, source.process)
    writer:name(
      { ts = frames.first, pid = source.pid, tid = source.tid & 0x7FFFFFFF },
      source.thread
    )
  end
  writer:name({ ts = frames.first }, "")
  writer:name({ ts = frames.last }, "")
  return writer:finish()
end

---@param folder string
---@param index table
---@return SavedClip[] clips without those that have been removed
---@return string? problem
local function clips_of(folder, index)
  local clips, listed = {}, type(index.clips) == "table" and index.clips or {}
  for _, clip in ipairs(listed) do
    local is_named = type(clip) == "table"
      and type(clip.name) == "string"
      and files.is_plain_name(clip.name)
    local path = is_named and folder .. "/" .. clip.name
    if
      path
      and type(clip.from_ns) == "number"
      and math.abs(clip.from_ns) < math.huge
      and (
        lfs.attributes(path .. "/" .. capture.RECORDING)
        or lfs.attributes(path .. "/" .. capture.KERNEL_PART)
      )
    then
      clips[#clips + 1] =
        { path = path, from = clip.from_ns, to = tonumber(clip.to_ns) or math.huge }
    end
  end
  local unusable =
    "%s/%s lists %s whose folder is gone, or whose name or from_ns is wrong, so its hitches are not explained"
  return clips,
    #clips < #listed and unusable:format(
      folder,
      watched.INDEX,
      units.counted(#listed - #clips, "clip")
    ) or nil
end

---Raises if it is such a folder, but of no use.
---@param path any
---@return WatchedRun? run nil for anything else
function watched.open(path)
  local folder = type(path) == "string" and path:gsub("[/\\]$", "")
  local log = folder and folder .. "/" .. watched.FRAMES
  if not folder or not log or lfs.attributes(log, "mode") ~= "file" then return nil end
  local bytes = failure.check(files.read(log))
  local frames = bytes:sub(1, #frame_log.MAGIC) == frame_log.MAGIC and frame_log.decode(bytes)
  if not frames or (frames.first or 0) <= 0 then
    failure.raise("%s is damaged, or of a later version; each clip's folder still opens", log)
  end
  ---@cast frames -false
  local index, problem = json.read(folder .. "/" .. watched.INDEX)
  problem = problem
    and problem .. "; without it, no clip explains a hitch, but the folder of each still opens"
  index = type(index) == "table" and index or {}
  local copy = temporary.folder()
  output.save(copy.path .. "/" .. capture.RECORDING, names_only(frames, index))
  output.save(
    copy.path .. "/" .. capture.PRESENTS,
    watched.presents_log(frames.entries, frames.count)
  )
  local dropped = math.tointeger(index.dropped) or 0
  local clips, unusable = clips_of(folder, index)
  local run = { copy = copy, clips = clips, dropped = dropped, problem = problem or unusable }
  run.windows = index.platform == "windows" and tostring(index.kernel) or nil
  return run
end

return watched
