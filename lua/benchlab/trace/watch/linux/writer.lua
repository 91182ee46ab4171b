-- The files of a clip on Linux. The helper's events are written as they come, until the clip ends.

local capture = require "benchlab.trace.input.capture"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local output = require "benchlab.system.output"
local system = require "benchlab.core.os"
local watched = require "benchlab.trace.input.watched"

---For this long after a clip's end, a new hitch still joins it.
local PATIENCE = 600000000

---@class LinuxWriterSettings
---@field folder string
---@field scratch string
---@field kernel KernelRecording
---@field presents LivePresents?
---@field context fun(): string the paths of all files, and the throttles, as in a context.json

---@class LinuxWriter: ClipWriter, LinuxWriterSettings
local Writer = {}
Writer.__index = Writer

---@param self LinuxWriter
---@param clip Clip
---@param path string
local function save_presents(self, clip, path)
  local entries = self.presents and self.presents:since(clip.from)
  if not entries then return end
  output.save(path .. "/" .. capture.PRESENTS, watched.presents_log({ entries }, #entries // 32))
end

---@param clip Clip
---@param path string
function Writer:begin(clip, path)
  self.kernel:write_to(path, clip.from)
  self.kernel.recording:end_clip(clip.to, true)
  save_presents(self, clip, path)
end

---@param clip Clip
---@param path string
---@param now integer
---@return boolean is_whole
function Writer:advance(clip, path, now)
  local state = self.kernel.recording:state()
  if not state.is_writing then
    clip.from, clip.to = state.from, state.to
    if state.problem then failure.raise("cannot write %s: %s", path, state.problem) end
    save_presents(self, clip, path)
    self.kernel:save_symbols(self.folder)
    self.kernel:share_symbols(path)
  elseif not clip.is_ending then
    clip.is_ending = now >= clip.to + PATIENCE
    self.kernel.recording:end_clip(clip.to, not clip.is_ending)
  end
  return not state.is_writing
end

function Writer:check()
  if self.kernel.recording:state().has_ended then failure.raise "the recorder was ended" end
end

---@param path string
---@param start integer
---@return Program
function Writer:finisher(path, start)
  local context = self.scratch .. "/" .. capture.CONTEXT
  output.save(context, self.context())
  local program = { system.executable(), "trace", "clip", path, tostring(start), context }
  program.env = { LD_PRELOAD = false, LD_LIBRARY_PATH = false }
  return program
end

---@param settings LinuxWriterSettings
---@return LinuxWriter
return function(settings)
  local self = setmetatable(settings, Writer) --[[@as LinuxWriter]]
  self.system = (files.read "/proc/sys/kernel/osrelease" or ""):match "%S*"
  return self
end
