-- Recording on Linux: the kernel through the helper, and presents through hooks in the program.

local capture = require "benchlab.trace.input.capture"
local context = require "benchlab.trace.input.context"
local events = require "benchlab.trace.record.events"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local folder = require "benchlab.trace.record.folder"
local helpers = require "benchlab.trace.record.helper"
local hooks = require "benchlab.trace.record.hooks"
local kernel = require "benchlab.trace.record.kernel"
local launch = require "benchlab.trace.record.launch"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local reports = require "benchlab.trace.record.reports"
local save_names = require "benchlab.trace.record.function_names"
local steps = require "benchlab.trace.record.steps"
local system = require "benchlab.core.os"
local tasks = require "benchlab.system.tasks"
local terminal = require "benchlab.system.terminal"
local watch_files = require "benchlab.trace.record.file_names"
local watch_throttling = require "benchlab.trace.record.throttling"

local linux = { title = "Linux" }

---On each CPU: for tasks, for events, for CPU samples with their stacks, and for those of waits.
local RINGS = { 1 << 19, 8 << 20, 2 << 20, 4 << 20 }

---@param preset Preset
---@return string[]
function linux.describe(preset)
  return events.describe(events.of_preset(preset))
end

---Files that only a process's owner may read belong to root in one that may not be watched.
---@return integer[] pids
local function own_processes()
  local pids, uid = {}, lfs.attributes("/proc/self/environ", "uid")
  for _, pid in ipairs(tasks.of()) do
    pids[#pids + 1] = lfs.attributes(("/proc/%d/environ"):format(pid), "uid") == uid and pid or nil
  end
  return pids
end

---What the steps of one recording share.
---@class LinuxRecording
---@field request Request
---@field wanted WantedEvents
---@field path string of the perf.data
---@field kernel KernelRecording
---@field game Launched?
---@field file_names FileNames?
---@field throttling Throttling?
---@field began integer
---@field skipped number? seconds at the start that were recorded but not asked for

---@param r LinuxRecording
local function check_access(r)
  local request = r.request
  if request.command[1] then launch.check(request.command[1]) end
  r.kernel = kernel.prepare(r.wanted, request.command[1] ~= nil)
  if not r.kernel.events[1] and not (request.graphics and request.command[1]) then
    local reason = kernel.limit_of(r.kernel.reach) or "this kernel has none of them"
    failure.raise("no event of the preset %s can be recorded; %s", request.preset.name, reason)
  end
  r.kernel:warn_of_limits()
  if request.graphics and not request.command[1] then
    terminal.warn "frames are recorded only of a program that benchlab launches: add -- COMMAND"
  end
end

---@param r LinuxRecording
local function start_kernel(r)
  local request, game, is_whole = r.request, r.game, r.kernel.is_whole
  -- A process can be followed into those that it starts only from before it starts them.
  if r.kernel.events[1] then
    r.kernel:open(game and { game.pid } or is_whole and {} or own_processes(), RINGS)
  end
  if request.delay and game and not is_whole then
    r.skipped = request.delay
  elseif request.delay then
    if game then game:release() end
    steps.delay(request.delay).run()
  end
  steps.check_not_stopped()
  r.began = system.now()
  if not r.kernel.events[1] then return end
  r.file_names = events.named(r.kernel.events, "block:block_rq_issue")
    and watch_files(game and game.pid)
  r.throttling = game and watch_throttling(game.pid)
  r.kernel:save_symbols(request.folder)
  r.kernel:write_to(request.folder)
  r.kernel:start()
end

---@param r LinuxRecording
local function poll(r)
  if r.file_names then r.file_names:poll() end
  if r.throttling then r.throttling:poll() end
  if r.game and r.game.ids then r.game.ids:poll() end
end

---@param r LinuxRecording
local function save_context(r)
  local trace = r.file_names and require("benchlab.trace").read(r.path, { tables = { "disk" } })
  local ids = trace and trace:has "disk" and trace.disk:where "file":group "file":values "file"
  local names = r.file_names and r.file_names:of(ids or {}) or {}
  if r.file_names then r.file_names:close() end
  local throttles = r.throttling and r.throttling.found or {}
  if #names + #throttles == 0 then return end
  output.save(folder.join(r.request.folder, capture.CONTEXT), context.encode(names, throttles))
end

---A trace with nothing but its two ends, so that presents have one to lie beside.
---@param r LinuxRecording
local function write_empty_trace(r)
  local release = files.read "/proc/sys/kernel/osrelease" or ""
  local writer = require("benchlab.trace.export.perf_data").new {
    events = { "dummy" },
    follows = r.game.pid,
    cpus = #require("benchlab.core.machine").allowed(),
    release = release:match "%S*",
  }
  for _, ts in ipairs { r.began, system.now() } do
    writer:name({ ts = ts, pid = r.game.pid }, (select(2, files.split(r.game.name))))
  end
  output.save(r.path, writer:finish())
end

---@param r LinuxRecording
local function stop_kernel(r)
  local problem = r.kernel:stop()
  if problem then failure.raise("the recording ended early: %s", problem) end
  if not r.kernel.events[1] then write_empty_trace(r) end
end

---@param r LinuxRecording
local function record(r)
  local game, seconds = r.game, r.request.timed
  local function look()
    poll(r)
  end
  if not game then return steps.recording(seconds, look).run() end
  game:release()
  terminal.note(
    ("Recording until %s ends%s, or Ctrl-C."):format(
      game.name,
      seconds and (", %g s pass"):format(seconds) or ""
    )
  )
  steps.wait("Recording:", seconds and seconds + (r.skipped or 0), function()
    return game:has_ended() or r.kernel.events[1] and not r.kernel.recording:state().is_writing
  end, look)
end

---@param r LinuxRecording
local function detach_game(r)
  local game, request = assert(r.game), r.request
  local _leaving <close> = setmetatable({}, {
    __close = function()
      game:detach()
    end,
  })
  local path = folder.join(request.folder, capture.PRESENTS)
  os.remove(path)
  if not game.gate then return end
  local presents = game.log and hooks.save(game.log, path, game.ids)
  if presents == 0 then
    terminal.warn(game.name .. " presented no frames through Vulkan, GLX or EGL")
  end
  if (presents or 0) == 0 then request.process = request.process or tostring(game.pid) end
end

---@param words string[]
---@return string
local function command_line(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = word:find "^[%w=/,:-]+$" and word or process.quote(word)
  end
  return table.concat(quoted, " ")
end

---@param request Request
---@return Step[]
function linux.plan(request)
  local r = { request = request, path = folder.join(request.folder, capture.RECORDING) }
  r.wanted = events.of_preset(request.preset)
  if not request.stacks then r.wanted.stacks = {} end
  local plan, command = {}, request.command
  ---@type fun(says: string, run: fun(r: LinuxRecording), ends: Step?): Step
  local function add(says, run, ends)
    plan[#plan + 1] = {
      says = says,
      ends = ends,
      run = function()
        run(r)
      end,
    }
    return plan[#plan]
  end

  add(
    "Find out what may be recorded; without privileges, that is less than what follows",
    check_access
  )
  plan[#plan + 1] = folder.creation(request.folder, request.has_folder)
  local held = command[1]
    and add(
      ("Prepare to launch, as the user%s: %s"):format(
        request.graphics and ", with the present hooks" or "",
        command_line(command)
      ),
      function()
        r.game = launch.hold(command, request.graphics)
        -- Should benchlab be killed, the capture still leads to its presents.
        if r.game.log then
          lfs.link(r.game.log, folder.join(request.folder, capture.PRESENTS), true)
        end
      end
    )
  local started = add(
    (request.delay and ("After %g s, start"):format(request.delay) or "Start")
      .. " recording the kernel to "
      .. r.path
      .. "\n"
      .. table.concat(events.describe(r.wanted), "\n"),
    start_kernel
  )
  add(steps.recording(request.timed).says:gsub("Enter", held and "it ends" or "%0"), record)
  add("Stop recording the kernel", stop_kernel, started)
  if held then add("Save the presents, and leave the program be", detach_game, held) end
  add("Save the names of the files that were read and written", save_context)
  add("Save the names of the functions that ran", function()
    save_names(request.folder)
  end)
  plan[#plan + 1] = reports.step(request, r.path, function()
    return { from = r.skipped and math.floor(r.skipped * 1e9 + 0.5) }
  end)
  return plan
end

---The kernels of Debian and Ubuntu ask for more than CAP_PERFMON at their stricter settings.
---@param paranoid string?
---@return string
local function how_to_allow(paranoid)
  local path = helpers.installed()
  if not path then
    return "use sudo; or install benchlab, and then this check prints one command for good"
  end
  local capabilities = "cap_perfmon,cap_dac_read_search,cap_ipc_lock,cap_syslog"
    .. ((tonumber(paranoid) or 0) > 2 and ",cap_sys_admin" or "")
  local script = ('chgrp $1 "$0" && chmod 750 "$0" && setcap %s=ep "$0"'):format(capabilities)
  return ("sudo sh -c '%s' %s $(id -g)"):format(script, command_line { path })
end

---@return Finding[]
function linux.check()
  local helper = helpers.start()
  local reach, has_symbols = helper:reach(), helper:kernel_symbols() ~= nil
  helper:close()
  local limit, paranoid = kernel.limit_of(reach), files.read "/proc/sys/kernel/perf_event_paranoid"
  local findings = {
    {
      subject = "privileges",
      says = limit and ("kernel.perf_event_paranoid is %s; %s"):format(
        paranoid and paranoid:match "%S+" or "absent",
        limit:match "^[^:]*"
      ) or "the whole machine can be recorded",
      state = reach == "nothing" and "problem" or limit and "note" or "ok",
    },
  }
  findings[2] = limit
    and { subject = "to allow all", says = how_to_allow(paranoid), state = "note" }
  findings[#findings + 1] = {
    subject = "kernel symbols",
    says = has_symbols and "/proc/kallsyms can be read"
      or "hidden from this user, so the kernel's functions get no names",
    state = has_symbols and "ok" or "note",
  }
  findings[#findings + 1] = {
    subject = "present hooks",
    says = "for Vulkan, GLX and EGL, "
      .. (hooks.installed() and "in " .. hooks.installed() or "built in"),
    state = "ok",
  }
  return findings
end

function linux.stop()
  output.write "Nothing was running: on Linux, a recording ends with the benchlab that started it.\n"
end

return linux
