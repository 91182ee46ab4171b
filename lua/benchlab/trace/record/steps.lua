-- A recording is a list of steps, which can be printed or run. Whatever fails, each thing that was
-- started is ended.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"

local steps = {}

---@class Step
---@field says string what it does, for --dry-run
---@field run fun() raises on failure
---@field ends Step? what it undoes: once that has run, so does this, even after a failure
---@field interruptible boolean? nothing is running any more, so from here Ctrl-C ends the program

local POLL_MS = 50

---Waits for some time, for a request to stop, or until `is_over` says so.
---@param label string
---@param seconds number? without it, Enter also ends the wait, unless there is `is_over`
---@param is_over (fun(): any)?
---@param meanwhile fun()? called some twenty times a second
function steps.wait(label, seconds, is_over, meanwhile)
  local start = system.now()
  repeat
    if meanwhile then meanwhile() end
    local passed = (system.now() - start) / 1e9
    local left = (seconds or math.huge) - passed
    if left <= 0 or core.stop_requested() or is_over and is_over() then break end
    terminal.progress(("%s %.0f s%s"):format(label, passed, seconds and " of " .. seconds or ""))
  until core.pause(math.ceil(math.min(left * 1000, POLL_MS)), not seconds and not is_over)
  terminal.progress(nil)
end

---For steps that come before the recording: raises if there has been a request to stop.
function steps.check_not_stopped()
  if core.stop_requested() then failure.raise "stopped before anything was recorded" end
end

---@param seconds number
---@return Step
function steps.delay(seconds)
  return {
    says = ("Wait for %g s"):format(seconds),
    run = function()
      terminal.note(("Recording starts in %g s."):format(seconds))
      steps.wait("Waiting:", seconds)
      steps.check_not_stopped()
      -- An Enter that was typed meanwhile must not end the recording as it starts.
      for _ = 1, system.terminal_width(io.stderr) and 100 or 0 do
        core.pause(0, true)
      end
    end,
  }
end

---@param seconds number? until Enter or Ctrl-C when nil
---@param meanwhile fun()?
---@return Step
function steps.recording(seconds, meanwhile)
  local how_long = seconds and ("for %g s, or until Ctrl-C"):format(seconds)
    or "until Enter or Ctrl-C"
  return {
    says = "Record " .. how_long,
    run = function()
      terminal.note(("Recording %s."):format(how_long))
      steps.wait("Recording:", seconds, nil, meanwhile)
    end,
  }
end

---@param plan Step[]
---@return string text a numbered line for each step
function steps.describe(plan)
  local lines = {}
  for i, step in ipairs(plan) do
    local says = step.says:gsub("[^\n]+", require("benchlab.core.text").printable)
    lines[i] = ("%2d. %s\n"):format(i, (says:gsub("\n", "\n      ")))
  end
  return table.concat(lines)
end

---@param plan Step[]
---@return boolean? ok
---@return string? message of the first failure; later ones are printed as warnings
function steps.run(plan)
  local done, problem = {}, nil
  core.defer_stop(true)
  for _, step in ipairs(plan) do
    if not problem or done[step.ends] then
      if step.interruptible then core.defer_stop(false) end
      local ok, message = xpcall(step.run, failure.describe)
      done[step] = ok
      if not ok and problem then pcall(terminal.warn, message) end
      if not ok then problem = problem or message end
    end
  end
  core.defer_stop(false)
  return not problem or nil, problem
end

return steps
