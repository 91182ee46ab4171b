-- PresentMon's view of a trace: from running it over the file, or from a CSV that it made.

local failure = require "benchlab.failure"
local files = require "benchlab.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"

local presentmon = {}

local TIME_LIMIT = 600e9

---The console program has its version in its name. A plain PresentMon.exe can be Intel's graphical
---program, so on Windows it is used only when the user names it.
---@param name string
---@return boolean
local function is_console_program(name)
  name = name:lower()
  return name:find "^presentmon%d*%-%d[%w.-]*$" ~= nil
      and not name:find "%.csv$"
      and not name:find "%.pdb$"
    or name == "presentmon"
end

---@return string? path of the newest in the first folder of PATH that has any
local function search_path()
  for folder in (os.getenv "PATH" or ""):gmatch(system.platform == "windows" and "[^;]+" or "[^:]+") do
    local best
    local listed, names, state = pcall(lfs.dir, folder)
    for name in listed and folder:find "^%a?:?[/\\]" and names or next, listed and state or {} do
      if
        name:find "^[Pp]resent[Mm]on"
        and is_console_program(name)
        and (not best or name > best)
      then
        best = name
      end
    end
    if best then return folder .. "/" .. best end
  end
  return nil
end

---@param program string
---@return boolean
local function is_version_1(program)
  local major = select(2, files.split(program)):match "%-v?(%d+)%.%d"
  if major then return tonumber(major) < 2 end
  local usage = require("benchlab.process").run { program, "-help", timeout_ns = 10e9 }
  return usage ~= nil and (usage.out .. usage.err):find("no_top", 1, true) ~= nil
end

---@param program string
---@param trace string
---@return FrameLog
local function run(program, trace)
  local process = require "benchlab.process"
  local csv = os.tmpname()
  local _cleanup <close> = setmetatable({}, {
    __close = function()
      os.remove(csv)
    end,
  })
  local is_old = is_version_1(program)
  local dash = is_old and "-" or "--"
  require("benchlab.terminal").progress("Running " .. program)
  failure.check(process.output {
    program,
    dash .. "etl_file",
    system.resolve(trace) or trace,
    dash .. "output_file",
    csv,
    is_old and "-no_top" or "--no_console_stats",
    timeout_ns = TIME_LIMIT,
  })
  require("benchlab.terminal").progress(nil)
  if (lfs.attributes(csv, "size") or 0) == 0 then
    return { streams = {}, warnings = { "PresentMon found no frames in this trace" } }
  end
  return require("benchlab.frames.log").read(csv)
end

---@param trace Trace
---@param given string?
---@return FrameLog?
local function obtain(trace, given)
  local from_environment = os.getenv "PRESENTMON"
  local path = given
    or from_environment ~= "" and from_environment
    or trace:has "frames" and search_path()
  if not path then return nil end
  if path:lower():find "%.csv$" then return require("benchlab.frames.log").read(path) end
  return run(path, trace.paths[#trace.paths])
end

---PresentMon is run once for a report.
---@param trace Trace
---@param options ReportOptions
---@return FrameLog? log nil when it is turned off, not found, or failed
---@return string? problem
function presentmon.log(trace, options)
  if options.presentmon == false then return nil end
  local shared = options.shared
  shared.presentmon = shared.presentmon or { pcall(obtain, trace, options.presentmon) }
  if shared.presentmon[1] then return shared.presentmon[2] end
  return nil, "PresentMon: " .. shared.presentmon[2]
end

local TOLERANCE = 1000000

---The trace's frames, each with the log's GPU time for the frame that starts with it.
---@param frames Table
---@param logged Table
---@param offset integer the trace's clock less the log's
---@return Table
local function align(frames, logged, offset)
  local bindings = { offset = offset, tolerance = TOLERANCE }
  local moved = logged:select("ts = ts + $offset - $tolerance, busy", bindings)
  return frames
    :asof(moved, { as = "logged" })
    :select("*, measured = ts - logged.ts <= 2 * $tolerance and logged.busy", bindings)
end

---The frames with PresentMon's GPU time in the place of ours, if it has any for them.
---@param frames Table of the focus process
---@param trace Trace
---@param options ReportOptions
---@return Table?
---@return string? warning
function presentmon.with_gpu_busy(frames, trace, options)
  local log, found = presentmon.log(trace, options), nil
  for _, stream in ipairs(log and log.streams or {}) do
    if not found and stream.gpu_busy and stream.pid == options.focus.pid then found = stream end
  end
  if not found or #frames == 0 then return nil end

  -- The log's clock may start elsewhere. Then the slowest frame of the whole trace marks the same
  -- moment in both.
  local logged = found.frames:select(("ts, dur, busy = round(%s * 1ms)"):format(found.gpu_busy))
  local slowest = trace.whole.frames:where("process == $focus", options):sort "-dur":take(1)[1]
  local best, most = nil, math.min(#frames, #logged) / 2
  for _, offset in ipairs { 0, slowest.ts - logged:sort "-dur":take(1)[1].ts } do
    local aligned = align(frames, logged, offset)
    local matched = aligned:value "count(measured)"
    if matched > most then
      best, most = aligned, matched
    end
  end
  if not best then
    return nil, "PresentMon's frames do not line up with the trace's, so its GPU times are not used"
  end
  return best:select "*, gpu_busy = measured or gpu_busy"
end

return presentmon
