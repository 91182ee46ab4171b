-- PresentMon's view of a trace: from running it over the file, or from a CSV that it made.

local failure = require "benchlab.system.failure"
local lfs = require "lfs"

local presentmon = {}

---@param program string
---@param trace string
---@return FrameLog
local function run(program, trace)
  local folder <close> = require("benchlab.system.temporary").folder()
  local csv = folder.path .. "/presentmon.csv"
  failure.check(require("benchlab.trace.logs.presentmon_program").run_over(program, trace, csv))
  if (lfs.attributes(csv, "size") or 0) == 0 then
    return { streams = {}, warnings = { "PresentMon found no frames in this trace" } }
  end
  return require("benchlab.trace.logs").read(csv)
end

---@param trace Trace
---@param given string?
---@return FrameLog?
local function obtain(trace, given)
  local could_help = trace.info.format == "etl" and (trace:has "frames" or os.getenv "PRESENTMON")
  local path = given or could_help and require("benchlab.trace.logs.presentmon_program").find()
  if not path then return nil end
  local ending = path:lower():match "%.(%a+)$"
  if ending == "csv" or ending == "gz" or ending == "zip" then
    return require("benchlab.trace.logs").read(path)
  end
  if trace.info.format ~= "etl" then return given and failure.raise "it reads only .etl traces" end
  local program = given and require("benchlab.trace.logs.presentmon_program").named(given) or path
  return run(program, trace.paths[#trace.paths])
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
