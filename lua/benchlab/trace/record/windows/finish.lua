-- The steps that follow a recording on Windows: merging its parts, and its reports.

local capture = require "benchlab.trace.input.capture"
local failure = require "benchlab.system.failure"
local folder = require "benchlab.trace.record.folder"
local identities = require "benchlab.trace.record.windows.identities"
local lfs = require "lfs"
local presentmon = require "benchlab.trace.logs.presentmon_program"
local recording = require "benchlab.trace.input.recording"
local reports = require "benchlab.trace.record.reports"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local toolkit = require "benchlab.trace.record.windows.toolkit"

---Other programs need one file. benchlab itself reads the parts, so a merge may fail.
---@param r WindowsRecording
---@param parts string[]
---@param is_needed boolean
local function merge(r, parts, is_needed)
  if not is_needed and not toolkit.find "xperf" then return end
  -- Half of a merge, as a closed terminal leaves it, must not pass for the trace.
  local draft = folder.join(r.request.folder, "merging.etl")
  local ok, is_whole = failure.attempt(toolkit.merge, parts, draft)
  if ok then failure.check(system.replace(draft, folder.join(r.request.folder, capture.MERGED))) end
  if not ok then return terminal.warn(is_whole .. "; the report is made from the parts") end
  if not is_whole then
    return terminal.warn(
      "the merge may not be whole, so this is kept: " .. table.concat(parts, ", ")
    )
  end
  for _, part in ipairs(parts) do
    os.remove(part)
  end
end

---@param r WindowsRecording
---@return Step
local function finishing(r)
  local request = r.request
  local parts = { folder.join(r.request.folder, capture.KERNEL_PART) }
  parts[2] = r.providers[1] and folder.join(r.request.folder, capture.GRAPHICS_PART)
  local is_needed = request.args.open_wpa or request.graphics and r.presentmon ~= nil
  return {
    says = ("Merge into %s with %s, and delete the parts\nor else note each module's PDB in %s"):format(
      capture.MERGED,
      is_needed and "xperf or wpr" or "xperf, if it is installed",
      capture.NOTES
    ),
    run = function()
      merge(r, parts, is_needed)
      if lfs.attributes(folder.join(r.request.folder, capture.MERGED)) then return end
      r.notes.modules = identities.read(request.folder)
      recording.save(request.folder, r.notes)
    end,
  }
end

---@param r WindowsRecording
---@return Step?
local function presentmon_over(r)
  local program, trace, csv =
    r.presentmon,
    folder.join(r.request.folder, capture.MERGED),
    folder.join(r.request.folder, "presentmon.csv")
  if not program or not r.request.graphics then return nil end
  return {
    says = toolkit.command_line(program, presentmon.arguments_over(trace, csv)),
    interruptible = true,
    run = function()
      if not lfs.attributes(trace) then return end
      local ran, message = presentmon.run_over(program, trace, csv)
      if not ran then terminal.warn("PresentMon: " .. message) end
    end,
  }
end

---@param r WindowsRecording
---@return Step
local function reporting(r)
  return reports.step(r.request, r.request.folder, function()
    local csv = folder.join(r.request.folder, "presentmon.csv")
    local has_log = (lfs.attributes(csv, "size") or 0) > 0
    if r.presentmon and not has_log then terminal.warn "PresentMon logged no frames" end
    return { presentmon = has_log and csv }
  end)
end

---@param r WindowsRecording
---@return Step?
local function viewing(r)
  local trace, args = folder.join(r.request.folder, capture.MERGED), r.request.args
  return args.open_wpa
    and {
      says = toolkit.command_line("wpa", { "-i", trace }),
      run = function()
        if not lfs.attributes(trace) then return terminal.warn "WPA needs a merged trace" end
        toolkit.view(trace, require("benchlab.trace.symbols.path").for_viewer(args))
      end,
    }
end

---@param r WindowsRecording
---@return Step? ... in order
return function(r)
  return finishing(r), presentmon_over(r), reporting(r), viewing(r)
end
