-- Recording on Windows: the kernel through xperf, presents in a second session, and their merge.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local folder = require "benchlab.trace.record.folder"
local graphics = require "benchlab.trace.record.graphics"
local kernel_flags = require "benchlab.trace.record.kernel_flags"
local lfs = require "lfs"
local live = require "benchlab.trace.record.live_presentmon"
local presentmon = require "benchlab.trace.logs.presentmon_program"
local reports = require "benchlab.trace.record.reports"
local steps = require "benchlab.trace.record.steps"
local terminal = require "benchlab.system.terminal"
local toolkit = require "benchlab.trace.record.toolkit"

local windows = { title = "Windows" }

---xperf's own buffers lose events on a machine of 24 CPUs.
local BUFFERS = { "-BufferSize", "1024", "-MinBuffers", "128", "-MaxBuffers", "512" }

local NOT_ELEVATED =
  "recording needs an administrator: start the terminal with 'Run as administrator'"

---@param preset Preset
---@param args table
---@return string[] flags
---@return string[] walks
local function choose_events(preset, args)
  local own = preset.windows or {}
  local problem = fields.problem(own, { flags = "string", stackwalk = "string" })
  if problem then failure.raise("%s: windows: %s", preset.path, problem) end
  local flags =
    kernel_flags.flags(args.flags or own.flags or "", args.flags and "--flags" or preset.path)
  local walks, source = {}, args.stackwalk and "--stackwalk" or preset.path
  for _, walk in ipairs(kernel_flags.walks(args.stackwalk or own.stackwalk or "", source)) do
    local lacking = kernel_flags.lacking(walk, flags)
    -- The preset's walks follow what is left of its flags; the user's own must make sense.
    if lacking and (args.stackwalk or not args.flags) then
      failure.raise("%s: the stack walk %s needs the kernel flag %s", source, walk, lacking)
    end
    walks[#walks + 1] = not lacking and walk or nil
  end
  return flags, walks
end

---@param preset Preset
---@return string[]
function windows.describe(preset)
  local flags, walks = choose_events(preset, {})
  return {
    "flags " .. table.concat(flags, "+"),
    #walks > 0 and "stack walks " .. table.concat(walks, "+") or nil,
  }
end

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

---@param request Request
---@return Step
local function checking(request)
  local args = request.args
  return {
    says = "Check for xperf and elevation, and with 'xperf -loggers' that the kernel logger is free"
      .. (args.force and "; if it is not: xperf -stop" or ""),
    run = function()
      failure.check(toolkit.find "xperf")
      if args.open_wpa then failure.check(toolkit.find "wpa") end
      local named = args.presentmon and args.presentmon[1]
      if named and lfs.attributes(named, "mode") ~= "file" then
        failure.raise("--presentmon: there is no program %s", named)
      end
      if not core.is_elevated() then failure.raise(NOT_ELEVATED) end
      if not toolkit.loggers()[toolkit.KERNEL_LOGGER] then return end
      if not args.force then failure.raise(toolkit.TAKEN) end
      terminal.note "Stopping the kernel trace that was running."
      toolkit.stop_kernel()
    end,
  }
end

---A merge, after which its parts are deleted.
---@param arguments string[]
---@param parts string[]
---@return Step
local function merging(arguments, parts)
  return {
    says = ("%s\nand if that succeeds, delete %s"):format(
      toolkit.command_line("xperf", arguments),
      table.concat(parts, " and ")
    ),
    run = function()
      if not toolkit.merge(arguments) then
        return terminal.warn(
          "the merge may not be whole, so this is kept: " .. table.concat(parts, ", ")
        )
      end
      for _, part in ipairs(parts) do
        os.remove(part)
      end
    end,
  }
end

---@param request Request
---@param raw string
---@param merged string
---@return Step start
---@return Step stop
local function kernel_steps(request, raw, merged)
  local flags, walks = choose_events(request.preset, request.args)
  local arguments = { "-on", table.concat(flags, "+") }
  if request.stacks and #walks > 0 then
    arguments[3], arguments[4] = "-stackwalk", table.concat(walks, "+")
  end
  table.move({ "-f", raw, table.unpack(BUFFERS) }, 1, #BUFFERS + 2, #arguments + 1, arguments)
  local start = {
    says = toolkit.command_line("xperf", arguments),
    run = function()
      toolkit.start_kernel(arguments, raw)
    end,
  }

  local merge = merging({ "-d", merged }, { raw })
  local stop = {
    says = merge.says,
    ends = start,
    run = function()
      local ok, message = pcall(merge.run)
      if ok then return end
      toolkit.stop_kernel()
      error(message, 0)
    end,
  }
  return start, stop
end

---@param program string
---@param trace string
---@param csv string
---@return Step
local function presentmon_over(program, trace, csv)
  return {
    says = toolkit.command_line(program, presentmon.arguments_over(trace, csv)),
    interruptible = true,
    run = function()
      local ran, message = presentmon.run_over(program, trace, csv)
      if not ran then terminal.warn("PresentMon: " .. message) end
    end,
  }
end

---@param request Request
---@return Step[]
function windows.plan(request)
  if #request.command > 0 then
    failure.raise "on Windows, start the game yourself and name it with --process"
  end
  local function path(name)
    return folder.join(request.folder, name)
  end
  local trace, csv, program = path "trace.etl", path "presentmon.csv", choose_presentmon(request)
  local kernel = request.graphics and path "kernel-merged.etl" or trace
  local start_kernel, stop_kernel = kernel_steps(request, path "kernel.etl", kernel)

  local plan = { checking(request), folder.creation(request.folder) }
  local function add(...)
    table.move({ ... }, 1, select("#", ...), #plan + 1, plan)
  end
  add(request.delay and steps.delay(request.delay))
  -- The kernel logger stops last, because its merge takes seconds, in which frames would be
  -- recorded with nothing to explain them.
  if request.graphics then
    local start, enable, stop = graphics.steps(path "graphics.etl")
    local parts = { kernel, path "graphics.etl" }
    add(start, enable, start_kernel, steps.recording(request.timed), stop, stop_kernel)
    add(merging({ "-merge", parts[1], parts[2], trace }, parts))
    add(program and presentmon_over(program, trace, csv))
  elseif program then
    local start, stop = live.steps(program, csv, request.process)
    add(start, start_kernel, steps.recording(request.timed), stop, stop_kernel)
  else
    add(start_kernel, steps.recording(request.timed), stop_kernel)
  end

  add(reports.step(request, trace, function()
    local has_log = (lfs.attributes(csv, "size") or 0) > 0
    if program and not has_log then terminal.warn "PresentMon logged no frames" end
    return { presentmon = has_log and csv }
  end))
  add(request.args.open_wpa and {
    says = toolkit.command_line("wpa", { "-i", trace }),
    run = function()
      toolkit.view(trace, require("benchlab.trace.symbols.path").for_viewer(request.args))
    end,
  })
  return plan
end

---@param subject string
---@param found string?
---@param otherwise string?
---@param state "note"|"problem"
---@return Finding
local function finding(subject, found, otherwise, state)
  return { subject = subject, says = found or otherwise or "", state = found and "ok" or state }
end

---@return Finding[]
function windows.check()
  local xperf, no_xperf = toolkit.find "xperf"
  local wpa, no_wpa = toolkit.find "wpa"
  local findings = {
    finding("xperf", xperf, no_xperf, "problem"),
    finding("WPA", wpa, no_wpa, "note"),
    finding("PresentMon", presentmon.find(), "not in PRESENTMON or PATH; it is optional", "note"),
    finding("elevation", core.is_elevated() and "elevated" or nil, NOT_ELEVATED, "problem"),
  }
  if not xperf or not core.is_elevated() then return findings end
  local running = toolkit.loggers()
  local is_ours = running[graphics.SESSION] or running[live.SESSION]
  findings[#findings + 1] = finding(
    "kernel logger",
    not running[toolkit.KERNEL_LOGGER] and not is_ours and "free" or nil,
    is_ours and "a session of benchlab's is running: 'benchlab trace stop' ends it" or toolkit.TAKEN,
    running[toolkit.KERNEL_LOGGER] and "problem" or "note"
  )
  return findings
end

function windows.stop()
  if not core.is_elevated() then failure.raise(NOT_ELEVATED) end
  local stopped = {}
  for _, session in ipairs { graphics.SESSION, live.SESSION } do
    stopped[#stopped + 1] = graphics.stop_session(session) and session or nil
  end
  stopped[#stopped + 1] = toolkit.stop_kernel() and toolkit.KERNEL_LOGGER or nil
  local told = #stopped > 0 and "Stopped: %s. What they recorded is kept.\n"
    or "Nothing was running.\n"
  require("benchlab.system.output").write(told:format(table.concat(stopped, ", ")))
end

return windows
