-- benchlab trace record: from nothing to a folder with a trace and its reports.

local failure = require "benchlab.system.failure"
local folder = require "benchlab.trace.record.folder"
local lfs = require "lfs"
local options = require "benchlab.cli.options.trace"
local output = require "benchlab.system.output"
local presets = require "benchlab.trace.record.presets"
local record = require "benchlab.trace.record"
local steps = require "benchlab.trace.record.steps"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local values = require "benchlab.cli.options.values"

local WINDOWS_ONLY = { "flags", "stackwalk", "presentmon", "open_wpa", "force" }

---@param parser table
local function configure(parser)
  parser:argument("command", "On Linux, after --: a program to launch and record."):args "*"
  parser
    :option("--preset", "What to record: a name from 'benchlab trace presets', or a file.", "dpc")
    :argname "NAME"
  parser:option("--process", "The report's focus. It also limits a live PresentMon."):argname "EXE"
  parser
    :option("--delay", "Start after this many seconds.")
    :argname "S"
    :convert(values.number("--delay", 0))
  parser
    :option("--timed", "Stop after this many seconds, and not at Enter. Ctrl-C always stops.")
    :argname "S"
    :convert(values.numeric("--timed", "a number of seconds above 0", function(seconds)
      return seconds > 0 and seconds
    end))
  parser:option("--out-dir", "Where the capture's folder goes.", "traces"):argname "DIR"
  parser
    :option("--session", "That folder's name; by default, the UTC date and time.")
    :argname "NAME"
  parser:mutex(
    parser:flag("--graphics", "Record presents, whatever the preset says."),
    parser:flag("--no-graphics", "Do not.")
  )
  parser:option("--flags", "Windows: these kernel flags, and not the preset's."):argname "A+B"
  parser:mutex(
    parser:option("--stackwalk", "Windows: stacks for these events."):argname "A+B",
    parser:flag("--no-stacks", "Record no stacks.")
  )
  parser
    :option(
      "--presentmon",
      "Windows: run PresentMon; over the trace if that has graphics, else live."
    )
    :argname "PATH"
    :args "?"
  parser:flag("--force", "Windows: first stop a kernel trace that is already running.")
  options.declare_symbols(parser)
  parser:flag("--functions", "Group DPCs and ISRs by function, not by driver.")
  parser:flag("--open-report", "Open the report in a browser afterwards.")
  parser:flag("--open-wpa", "Windows: open the trace in WPA afterwards.")
  parser:flag("--dry-run", "Print the steps, and do nothing.")
end

---The browser must not be elevated. Explorer sees to that on Windows.
---@param page string
---@param platform string
---@return Step
local function opening(page, platform)
  local opener = platform == "windows" and "explorer.exe" or "xdg-open"
  return {
    says = ("Open %s with %s"):format(page, opener),
    run = function()
      local invoker = require "benchlab.trace.record.invoker"
      local program, user = { opener, page, env = {} }, platform == "linux" and invoker.find()
      if user then program = invoker.impersonate(user, program) end
      program.stdin, program.stdout, program.stderr = false, false, false
      local viewer, message = require("benchlab.system.process").start(program)
      if viewer then return viewer:release() end
      terminal.warn(("cannot open %s: %s"):format(page, message))
    end,
  }
end

---@param request Request
---@param platform string
---@return Step[]
local function plan_for(request, platform)
  local plan = record.recorder(platform).plan(request)
  if request.args.open_report then
    plan[#plan + 1] = opening(folder.join(request.folder, "report.html"), platform)
  end
  return plan
end

---@param args table
---@return string? option
local function windows_option(args)
  for _, name in ipairs(WINDOWS_ONLY) do
    if args[name] then return "--" .. name:gsub("_", "-") end
  end
  return nil
end

---Away from Windows, its steps are shown too, unless the request cannot be meant for it.
---@param request Request
local function print_plans(request)
  local platforms = { system.platform }
  if windows_option(request.args) or not request.preset[system.platform] then
    platforms = { "windows" }
  elseif system.platform ~= "windows" and request.preset.windows and #request.command == 0 then
    platforms[2] = "windows"
  end
  local texts = {}
  for i, platform in ipairs(platforms) do
    local title = record.recorder(platform).title
    texts[i] = ("On %s:\n%s"):format(title, steps.describe(plan_for(request, platform)))
  end
  output.write(table.concat(texts, "\n"))
end

---@param args table
local function run(args)
  local preset = presets.load(args.preset)
  ---@type Request
  local request = {
    preset = preset,
    folder = folder.choose(args.out_dir, args.session),
    delay = args.delay ~= 0 and args.delay or nil,
    timed = args.timed,
    process = args.process,
    graphics = args.graphics or preset.graphics and not args.no_graphics or false,
    stacks = not args.no_stacks,
    command = args.command,
    args = args,
  }
  require("benchlab.trace.record.reports").check(request)
  if args.dry_run then return print_plans(request) end
  if system.platform ~= "windows" and windows_option(args) then
    failure.raise("%s is for recording on Windows; --dry-run shows its steps", windows_option(args))
  end

  local plan = plan_for(request, system.platform)
  local disk = record.disk_finding(request.folder)
  if disk.state ~= "ok" then terminal.warn(disk.says) end
  local ok, message = steps.run(plan)
  if ok then return terminal.note("The trace and its reports are in " .. request.folder) end
  lfs.rmdir(request.folder)
  if message ~= output.CLOSED and lfs.attributes(request.folder, "mode") then
    terminal.note(("What was recorded is kept in %s, for 'trace analyze'."):format(request.folder))
  end
  error(message, 0)
end

---@type Command
return { configure = configure, run = run }
