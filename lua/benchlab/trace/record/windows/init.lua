-- The recorder for Windows: what it would record, whether it can, and ending what was left running.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local kernel_flags = require "benchlab.trace.record.windows.kernel_flags"
local plans = require "benchlab.trace.record.windows.plans"
local presentmon = require "benchlab.trace.logs.presentmon_program"
local providers = require "benchlab.trace.record.windows.providers"
local sessions = require "benchlab.trace.record.windows.sessions"
local toolkit = require "benchlab.trace.record.windows.toolkit"

local windows = { title = "Windows", plan = plans.of_request }

---@param preset Preset
---@return string[]
function windows.describe(preset)
  local events, names = kernel_flags.choose(preset, {}), {}
  for i, provider in ipairs(providers.of_preset(preset, preset.graphics or false)) do
    names[i] = provider.name
  end
  local lines = { "flags " .. table.concat(events.flags, "+") }
  lines[#lines + 1] = events.walks[1] and "stack walks " .. table.concat(events.walks, "+")
  lines[#lines + 1] = names[1] and "providers " .. table.concat(names, " ")
  return lines
end

---@param subject string
---@param found string?
---@param otherwise string?
---@param state "note"|"problem"
---@return Finding
local function finding(subject, found, otherwise, state)
  return { subject = subject, says = found or otherwise or "", state = found and "ok" or state }
end

---@return Finding
local function sessions_finding()
  local is_taken = sessions.is_running(sessions.KERNEL) or sessions.is_running(sessions.GRAPHICS)
  if is_taken then return finding("sessions", nil, sessions.TAKEN, "problem") end
  local mode = sessions.MODES.ring | sessions.MODES.kernel
  local empty = { mode = mode, buffer_kib = 64, fewest_buffers = 2, most_buffers = 2 }
  core.defer_stop(true)
  local session, message = sessions.start(sessions.KERNEL, empty)
  if session then sessions.stop(session.name) end
  core.defer_stop(false)
  return finding("sessions", session and "a kernel session can be opened", message, "problem")
end

---@return Finding[]
function windows.check()
  local is_elevated = core.is_elevated()
  local findings =
    { finding("elevation", is_elevated and "elevated" or nil, sessions.NOT_ELEVATED, "problem") }
  findings[2] = is_elevated and sessions_finding() or nil
  for _, tool in ipairs {
    { "xperf", toolkit.find "xperf" or false, "only rare kernel flags need it" },
    { "WPA", toolkit.find "wpa" or false, "only --open-wpa needs it" },
    { "PresentMon", presentmon.find() or false, "it is optional" },
  } do
    findings[#findings + 1] = finding(tool[1], tool[2] or nil, "not found; " .. tool[3], "note")
  end
  return findings
end

function windows.stop()
  if not core.is_elevated() then failure.raise(sessions.NOT_ELEVATED) end
  local names = table.move(sessions.OURS, 1, #sessions.OURS, 1, {})
  -- Without xperf, that one can only be another tool's.
  names[#names + 1] = toolkit.find "xperf" and sessions.NT_KERNEL
  local stopped, problem = sessions.stop_all(names)
  local told = stopped[1] and "Stopped: %s. What they recorded is kept.\n"
    or problem and ""
    or "Nothing was running.\n"
  require("benchlab.system.output").write(told:format(table.concat(stopped, ", ")))
  if problem then failure.raise(problem) end
end

return windows
