-- The steps of a recording on Windows: the kernel's events in one session, and other providers' in a
-- second. Both are opened before a delay and enabled after it, since a game's anti-cheat can forbid
-- new ones.

local capture = require "benchlab.trace.input.capture"
local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local finish = require "benchlab.trace.record.windows.finish"
local folder = require "benchlab.trace.record.folder"
local guard = require "benchlab.trace.record.windows.guard"
local kernel_flags = require "benchlab.trace.record.windows.kernel_flags"
local lfs = require "lfs"
local live = require "benchlab.trace.record.windows.live_presentmon"
local presentmon = require "benchlab.trace.logs.presentmon_program"
local providers = require "benchlab.trace.record.windows.providers"
local recording = require "benchlab.trace.input.recording"
local sessions = require "benchlab.trace.record.windows.sessions"
local steps = require "benchlab.trace.record.steps"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local toolkit = require "benchlab.trace.record.windows.toolkit"

local plans = {}

---Smaller buffers lose events on a machine of 24 CPUs.
local BUFFER_KIB, KERNEL_BUFFERS = 1024, 128

---@class WindowsRecording
---@field request Request
---@field events KernelEvents
---@field providers Provider[]
---@field needs_xperf string? why xperf starts the kernel's session
---@field presentmon string?
---@field notes RecordingNotes
---@field guard Guard?

---The steps of one session.
---@class SessionSteps
---@field open Step?
---@field enable Step?
---@field stop Step?

---@param request Request
---@return string? program
local function choose_presentmon(request)
  local asked = request.args.presentmon
  if not asked then return request.graphics and presentmon.find() or nil end
  return asked[1] and presentmon.named(asked[1])
    or presentmon.find()
    or request.args.dry_run and "PresentMon"
    or failure.raise "PresentMon was not found: give its path to --presentmon, or set PRESENTMON"
end

---@param r WindowsRecording
---@param name string
---@return string
local function path_of(r, name)
  return folder.join(r.request.folder, name)
end

---@param r WindowsRecording
local function check_tools(r)
  local args = r.request.args
  local xperf, no_xperf = toolkit.find "xperf"
  if r.needs_xperf and not xperf then
    failure.raise("%s needs xperf, but %s", r.needs_xperf, no_xperf)
  end
  if args.open_wpa then failure.check(toolkit.find "wpa") end
  local named = args.presentmon and args.presentmon[1]
  if named and lfs.attributes(named, "mode") ~= "file" then
    failure.raise("--presentmon: there is no program %s", named)
  end
end

---@param r WindowsRecording
---@return Step
local function checking(r)
  local force = r.request.args.force
  local wanted = { sessions.GRAPHICS, sessions.KERNEL, r.needs_xperf and sessions.NT_KERNEL }
  return {
    says = ("Check for %selevation, and %s of these sessions is running: %s"):format(
      r.needs_xperf and "xperf and " or "",
      force and "stop whichever" or "that none",
      table.concat(wanted, ", ")
    ),
    run = function()
      check_tools(r)
      if not core.is_elevated() then failure.raise(sessions.NOT_ELEVATED) end
      for _, name in ipairs(wanted) do
        if force and sessions.stop(name) then
          terminal.note(("Stopped the session %s, which was running."):format(name))
        elseif sessions.is_running(name) then
          failure.raise(name == sessions.NT_KERNEL and toolkit.TAKEN or sessions.TAKEN)
        end
      end
    end,
  }
end

---@param r WindowsRecording
---@return Step start
---@return Step dismiss
local function guard_steps(r)
  local start = {
    says = "Start a process that stops the sessions if benchlab is killed",
    run = function()
      r.guard = guard.start()
    end,
  }
  local dismiss = {
    says = "End the process that would have stopped them",
    ends = start,
    run = function()
      r.guard:dismiss()
    end,
  }
  return start, dismiss
end

---Removes the file of a session that recorded nothing. Without the kernel's, there is no trace.
---@param r WindowsRecording
---@param path string
local function discard(r, path)
  os.remove(path)
  if not lfs.attributes(path_of(r, capture.KERNEL_PART)) then
    os.remove(path_of(r, capture.NOTES))
  end
end

---@param r WindowsRecording
---@param name string
---@param settings SessionSettings
---@param says string what is enabled
---@param enable fun(session: Session)
---@return SessionSteps
local function session_steps(r, name, settings, says, enable)
  local own, session, is_enabled = {}, nil, false
  own.open = {
    says = ("Open the session %s, on the performance counter, writing %s"):format(
      name,
      settings.path
    ),
    run = function()
      session = failure.check(sessions.start(name, settings))
      r.guard:add(name)
    end,
  }
  own.enable = {
    says = ("Enable in %s:\n%s"):format(name, says),
    run = function()
      enable(assert(session))
      is_enabled = true
    end,
  }
  own.stop = {
    says = "Stop the session " .. name,
    ends = own.open,
    run = function()
      local was_running = sessions.stop(name)
      if not is_enabled then return discard(r, settings.path) end
      if was_running then return end
      terminal.warn(name .. " ended early: the disk filled up, or something else stopped it")
    end,
  }
  return own
end

---@param r WindowsRecording
---@param name string
---@param mode integer
---@param buffers integer
---@return SessionSettings
local function to_file(r, name, mode, buffers)
  return {
    path = path_of(r, name),
    mode = sessions.MODES.file | mode,
    buffer_kib = BUFFER_KIB,
    fewest_buffers = buffers,
    most_buffers = 4 * buffers,
  }
end

---@param r WindowsRecording
---@return SessionSteps
local function kernel_steps(r)
  local settings = to_file(r, capture.KERNEL_PART, sessions.MODES.kernel, KERNEL_BUFFERS)
  if not r.needs_xperf then
    local says = kernel_flags.describe(r.events)
    return session_steps(r, sessions.KERNEL, settings, says, function(session)
      session:enable_kernel(r.events)
    end)
  end
  local enable = {
    says = toolkit.command_line("xperf", toolkit.arguments_to_start(r.events, settings)),
    run = function()
      local ok, message = failure.attempt(toolkit.start_kernel, r.events, settings)
      if ok then return r.guard:add(sessions.NT_KERNEL) end
      discard(r, settings.path)
      error(message, 0)
    end,
  }
  return {
    enable = enable,
    stop = { says = "xperf -stop", ends = enable, run = toolkit.stop_kernel },
  }
end

---@param r WindowsRecording
---@return SessionSteps
local function provider_steps(r)
  if not r.providers[1] then return {} end
  local settings = to_file(r, capture.GRAPHICS_PART, 0, KERNEL_BUFFERS // 2)
  local says = providers.describe(r.providers)
  return session_steps(r, sessions.GRAPHICS, settings, says, function(session)
    session:enable(r.providers)
  end)
end

---@param r WindowsRecording
---@return SessionSteps
local function live_steps(r)
  if not r.presentmon or r.request.graphics then return {} end
  local start, stop = live.steps(r.presentmon, path_of(r, "presentmon.csv"), r.request.process)
  local run = start.run
  function start.run()
    r.guard:add(sessions.PRESENTMON)
    run()
  end
  return { enable = start, stop = stop }
end

---@param r WindowsRecording
---@return Step
local function noting_start(r)
  return {
    says = "Note in " .. capture.NOTES .. " that the trace begins now",
    run = function()
      r.notes.from_ns = system.now()
      recording.save(r.request.folder, r.notes)
    end,
  }
end

---@param request Request
---@return Step[]
function plans.of_request(request)
  if #request.command > 0 then
    failure.raise "on Windows, start the game yourself and name it with --process"
  end
  local events = kernel_flags.choose(request.preset, request.args)
  if not request.stacks then events.walks = {} end
  ---@type WindowsRecording
  local r = {
    request = request,
    events = events,
    providers = providers.of_preset(request.preset, request.graphics),
    needs_xperf = request.args.xperf and "--xperf" or kernel_flags.only_for_xperf(events),
    presentmon = choose_presentmon(request),
    notes = { asked_for_samples = kernel_flags.without_sampler(events) ~= nil },
  }
  local kernel, others, logger = kernel_steps(r), provider_steps(r), live_steps(r)
  local start_guard, dismiss_guard = guard_steps(r)

  local plan = {}
  local function add(...)
    for i = 1, select("#", ...) do
      plan[#plan + 1] = select(i, ...) or nil
    end
  end
  add(checking(r), folder.creation(request.folder), start_guard, kernel.open, others.open)
  add(request.delay and steps.delay(request.delay), noting_start(r))
  -- The kernel's events come first and end last, so that every frame can be explained.
  add(kernel.enable, others.enable, logger.enable, steps.recording(request.timed))
  add(logger.stop, others.stop, kernel.stop, dismiss_guard)
  add(finish(r))
  return plan
end

---A recording with frames and no reports, of a game that the caller runs.
---@param preset Preset
---@param path string of its folder
---@param launch fun() starts the game, once the sessions are open
---@param play fun() returns when enough has been recorded
---@return Step[]
function plans.around(preset, path, launch, play)
  local request =
    { preset = preset, folder = path, graphics = true, stacks = false, command = {}, args = {} }
  ---@type WindowsRecording
  local r = {
    request = request,
    events = kernel_flags.choose(preset, {}),
    providers = providers.of_preset(preset, true),
    notes = { asked_for_samples = false },
  }
  local kernel, others, start_guard, dismiss_guard =
    kernel_steps(r), provider_steps(r), guard_steps(r)
  -- stylua: ignore
  return {
    checking(r), folder.creation(path), start_guard, kernel.open, others.open,
    { says = "Launch the game", run = launch }, noting_start(r), kernel.enable, others.enable,
    { says = "Record", run = play }, others.stop, kernel.stop, dismiss_guard,
  }
end

return plans
