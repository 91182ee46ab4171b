-- Linux's perf: what it allows this user, and running it beside a recording.

local channel = require "benchlab.core.channel"
local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local process = require "benchlab.system.process"
local steps = require "benchlab.trace.record.steps"

local perf = {}

---What the kernel lets perf see: every process; this user's, in the kernel too; only their own
---code; or nothing.
---@alias PerfReach "machine"|"kernel"|"user"|"nothing"

---@class PerfAccess
---@field reach PerfReach
---@field tracepoints table<string, boolean>? those that can be recorded; nil assumes all
---@field has_build_ids boolean the kernel can note them as files are mapped
---@field locks_memory boolean

---What root has on a recent kernel, for plans that are only printed.
---@type PerfAccess
perf.FULL_ACCESS = { reach = "machine", has_build_ids = true, locks_memory = true }

local TIME_LIMIT = 60e9

---Steam's libraries and overlay are for the game, and can keep perf from starting.
---@param arguments string[]
---@return Program
local function command(arguments)
  local program = { "perf", table.unpack(arguments) }
  program.env = { LD_PRELOAD = false, LD_LIBRARY_PATH = false }
  program.own_group, program.timeout_ns = true, TIME_LIMIT
  return program
end

---@return string? version
---@return string? message
function perf.version()
  local said, message = process.output(command { "--version" })
  local version = said and said:match "%d+%.%d+%S*"
  if version then return version end
  return nil,
    ("%s; install perf (linux-perf on Debian, linux-tools-generic on Ubuntu)"):format(
      (message or "perf gave no version"):match "[^\n]*"
    )
end

---@param ... string options of `perf stat`
---@return boolean
local function can_count(...)
  local arguments = { "stat", ... }
  table.move({ "--", "true" }, 1, 2, #arguments + 1, arguments)
  local outcome = process.run(command(arguments))
  return outcome ~= nil and outcome.status == 0 and not outcome.err:find "<not supported>"
end

---@param version string?
---@return boolean
local function is_from_5_12(version)
  local major, minor = (version or ""):match "(%d+)%.(%d+)"
  return major ~= nil and tonumber(major) * 100 + tonumber(minor) >= 512
end

---Asks perf itself, since a capability on its file can allow what no setting shows.
---@return PerfAccess? access
---@return string? message
function perf.access()
  local version, message = perf.version()
  if not version then return nil, message end
  local release = require("benchlab.system.files").read "/proc/sys/kernel/osrelease"
  local access = {
    reach = can_count("-a", "-e", "cpu-clock") and "machine"
      or can_count("-e", "cpu-clock:k") and "kernel"
      or can_count("-e", "cpu-clock:u") and "user"
      or "nothing",
    tracepoints = {},
    has_build_ids = is_from_5_12(version) and is_from_5_12(release),
    locks_memory = core.is_elevated(),
  }
  -- Their payloads tell of other processes, which only the most lenient setting allows.
  local may_trace = core.is_elevated()
    or process.output(
      command { "record", "-aqNB", "-o/dev/null", "-esched:sched_process_exec", "true" }
    )
  if access.reach == "machine" and may_trace then
    local listed = process.output(command { "list", "--raw-dump", "tracepoint" })
    for name in (listed or ""):gmatch "%S+:%S+" do
      access.tracepoints[name] = true
    end
  end
  return access
end

---@class PerfEvents
---@field events string[] as perf's -e takes them
---@field stacks string[] the names of those that get stacks
---@field optional table<string, boolean> by name: whether a kernel may lack it without a warning

---@param event string
---@return string name
---@return string terms
local function split(event)
  return event:match "^[^/]*", event:match "/(.*)/" or ""
end

---@param wanted PerfEvents
---@param access PerfAccess
---@return string[] options none when no event is allowed
---@return string[] left_out
function perf.event_options(wanted, access)
  local options, left_out, stacked, has = {}, {}, {}, {}
  for _, name in ipairs(wanted.stacks) do
    stacked[name] = true
  end
  for _, event in ipairs(wanted.events) do
    local name, terms = split(event)
    has[name] = not name:find ":..." or not access.tracepoints or access.tracepoints[name] or false
    if stacked[name] then
      event = ("%s/%s%scall-graph=fp/"):format(name, terms, terms == "" and "" or ",")
    end
    options[#options + 1] = has[name] and "--event=" .. event or nil
    left_out[#left_out + 1] = not has[name] and not wanted.optional[name] and name or nil
  end
  if has["sched:sched_switch"] == false then
    options[#options + 1] = #options == 0 and "--event=dummy" or nil
    options[#options + 1] = "--switch-events"
  end
  options[#options + 1] = has["major-faults"] and "--data" or nil
  return options, left_out
end

---@param wanted PerfEvents
---@param access PerfAccess
---@param path string
---@param pids string? whom to follow, with commas between; everyone when nil
---@return string[] arguments
function perf.arguments(wanted, access, path, pids)
  local arguments = { "record", "--output=" .. path, pids and "--pid=" .. pids or "--all-cpus" }
  local function add(...)
    table.move({ ... }, 1, select("#", ...), #arguments + 1, arguments)
  end
  add("--clockid=monotonic", "--sample-cpu", "--no-buildid-cache", "--no-bpf-event")
  add(access.has_build_ids and "--buildid-mmap" or "--buildid-all")
  add(access.locks_memory and "--mmap-pages=8M" or nil)
  if access.reach == "user" then add("--all-user", "--user-callchains") end
  add(table.unpack((perf.event_options(wanted, access))))
  add("--", "cat")
  return arguments
end

---@class PerfRun
---@field child Process
---@field channel Channel
---@field errors file*
local Run = {}
Run.__index = Run

---@param ending Ending
---@return string
function Run:failure_message(ending)
  self.errors:seek "set"
  local said = self.errors:read "a":gsub("%[ perf record[^\n]*", ""):gsub("%s+", " ")
  said = said:match "^%s*(.*%S)"
  return "perf " .. process.describe(ending) .. (said and ": " .. said:sub(1, 400) or "")
end

---@return boolean
function Run:has_ended()
  return self.child:wait(0) ~= nil
end

---Returns once the file is whole.
function Run:stop()
  self.channel:close()
  local ending
  repeat
    ending = self.child:wait()
  until ending
  ---@cast ending -nil
  -- When all that it follows has gone, perf ends `cat`, and then itself with the same signal.
  if ending.status ~= 0 and ending.status ~= 128 + 15 then
    failure.raise("%s", self:failure_message(ending))
  end
end

---perf runs `cat` once it records, and stops when that ends. So an echo shows that it has begun,
---and it finishes its file even if benchlab is killed.
---@param arguments string[]
---@return PerfRun
function perf.start(arguments)
  local ours, theirs = channel.open()
  ours = failure.check(ours, theirs)
  ---@cast theirs file*
  local program = command(arguments)
  program.stdin, program.stdout, program.stderr = theirs, theirs, failure.check(io.tmpfile())
  local child = failure.check(process.start(program))
  theirs:close()
  local self = setmetatable({ child = child, channel = ours, errors = program.stderr }, Run)
  ours:send "recording"
  steps.wait("Starting perf:", TIME_LIMIT / 1e9, function()
    return ours:wait(40e6)
  end)
  if ours:wait(0) and ours:receive() then return self end
  local ending = child:wait(1e9)
  child:kill()
  steps.check_not_stopped()
  error(ending and self:failure_message(ending) or "perf did not start to record", 0)
end

return perf
