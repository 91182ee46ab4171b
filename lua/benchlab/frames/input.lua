-- A file of frames, which is either a trace or a frame log.

local failure = require "benchlab.failure"
local fields = require "benchlab.fields"
local summary = require "benchlab.frames.summary"

local input = {}

---@class FrameInput
---@field path string
---@field streams Stream[] the chosen process's first
---@field warnings string[]
---@field trace Trace?
---@field focus Row?

---@param path string
---@return boolean
local function is_trace(path)
  local file <close> = io.open(path, "rb")
  local start = file and file:read(76) or ""
  return require("benchlab.trace.parts").is_linux_or_folder(path)
    or path:lower():find "%.etl$" ~= nil
    or start:find("^[\1\2]\xC0", 75) ~= nil
end

---@param streams Stream[]
---@param wanted string a name or a pid
local function put_first(streams, wanted)
  local function is_wanted(stream)
    local name = stream.process and stream.process:lower()
    return name == wanted:lower()
      or name == wanted:lower() .. ".exe"
      or tostring(stream.pid) == wanted
  end
  if is_wanted(summary.rank(streams, is_wanted)[1]) then return end
  local known = {}
  for _, stream in ipairs(streams) do
    known[stream.process or tostring(stream.pid or "(unnamed)")] = true
  end
  failure.raise(fields.unknown("process", wanted, fields.names(known)))
end

---@param path string
---@param args table with any of --process, --from and --to
---@param tables string[]? to decode from a trace; all when nil
---@return FrameInput
function input.open(path, args, tables)
  if is_trace(path) then
    local trace = require("benchlab.trace.options").open(path, args, tables)
    local focus = require("benchlab.trace.focus").choose(trace, args.process)
    local streams, warnings = {}, require "benchlab.trace.doubts"(trace)
    if trace:has "frames" then
      streams, warnings[#warnings + 1] = summary.streams_of_trace(trace, focus)
    end
    return { path = path, streams = streams, warnings = warnings, trace = trace, focus = focus }
  end
  if args.from or args.to then
    failure.raise("--from and --to are for traces, and %s is a frame log", path)
  end
  local log = require("benchlab.frames.log").read(path)
  if args.process then put_first(log.streams, args.process) end
  return { path = path, streams = log.streams, warnings = log.warnings }
end

return input
