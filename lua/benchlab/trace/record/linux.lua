-- Recording on Linux: the kernel through perf, and presents through hooks in the launched program.

local capture = require "benchlab.trace.input.capture"
local catalog = require "benchlab.trace.catalog"
local context = require "benchlab.trace.input.context"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local files = require "benchlab.system.files"
local folder = require "benchlab.trace.record.folder"
local hooks = require "benchlab.trace.record.hooks"
local invoker = require "benchlab.trace.record.invoker"
local launch = require "benchlab.trace.record.launch"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local perf = require "benchlab.trace.record.perf"
local process = require "benchlab.system.process"
local reports = require "benchlab.trace.record.reports"
local steps = require "benchlab.trace.record.steps"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local watch_files = require "benchlab.trace.record.file_names"
local watch_throttling = require "benchlab.trace.record.throttling"

local linux = { title = "Linux" }

local LIMITS = {
  machine = "tracepoints are not allowed, so there are no wakers, wait reasons, interrupts or disk I/O",
  kernel = "only your own processes can be recorded, with no wakers, wait reasons, interrupts or disk I/O",
  user = "only your own processes' own code can be recorded, with no wakers, wait reasons, interrupts or disk I/O",
  nothing = "the kernel lets perf record nothing",
}

---@param preset Preset
---@return PerfEvents
local function events_of(preset)
  local own = preset.linux or {}
  local problem =
    fields.problem(own, { events = "string", if_present = "string", stacks = "string" })
  if problem then failure.raise("%s: linux: %s", preset.path, problem) end
  local wanted, names = { events = {}, stacks = {}, optional = {} }, {}
  for _, list in ipairs { "events", "if_present" } do
    for event in (own[list] or ""):gmatch "%S+" do
      local name = event:match "^[^/]*"
      wanted.events[#wanted.events + 1], names[name] = event, true
      wanted.optional[name] = list == "if_present"
    end
  end
  if #wanted.events == 0 then failure.raise("%s names no events for Linux", preset.path) end
  for name in (own.stacks or ""):gmatch "%S+" do
    if not names[name] then
      failure.raise(
        "%s: linux: stacks: %s",
        preset.path,
        fields.unknown("event", name, fields.names(names))
      )
    end
    table.insert(wanted.stacks, name)
  end
  return wanted
end

---@param preset Preset
---@return string[]
function linux.describe(preset)
  local wanted, lines = events_of(preset), { "events" }
  for _, event in ipairs(wanted.events) do
    if #lines[#lines] + #event > 80 then lines[#lines + 1] = "      " end
    lines[#lines] = lines[#lines] .. " " .. event
  end
  lines[#lines + 1] = wanted.stacks[1] and "stacks " .. table.concat(wanted.stacks, " ")
  return lines
end

---@param access PerfAccess
---@return string? limit what cannot be recorded, and how to allow it
local function limit_of(access)
  if next(access.tracepoints) then return nil end
  return ("%s: %s"):format(LIMITS[access.reach], catalog.HOW_TO_ALLOW)
end

---Files that only a process's owner may read belong to root in one that may not be watched.
---@return string pids with commas between
local function own_processes()
  local pids, uid = {}, lfs.attributes("/proc/self/environ", "uid")
  for name in lfs.dir "/proc" do
    local is_ours = name:find "^%d+$"
      and lfs.attributes("/proc/" .. name .. "/environ", "uid") == uid
    pids[#pids + 1] = is_ours and name or nil
  end
  return table.concat(pids, ",")
end

---@return string? text nil when their addresses are hidden from this user
local function kernel_symbols()
  local text = files.read "/proc/kallsyms"
  return text and text:find "\n[1-9a-f]" and text or nil
end

---What the steps of one recording share.
---@class LinuxRecording
---@field request Request
---@field wanted PerfEvents
---@field path string of the perf.data
---@field access PerfAccess
---@field user Invoker?
---@field game Launched?
---@field perf PerfRun? nil when only presents are recorded
---@field file_names FileNames?
---@field throttling Throttling?
---@field began integer
---@field skipped number? seconds at the start that were recorded but not asked for

---@param r LinuxRecording
local function check_access(r)
  local request = r.request
  if request.command[1] then launch.check(request.command[1]) end
  r.access, r.user = failure.check(perf.access()), invoker.find()
  local options, left_out = perf.event_options(r.wanted, r.access)
  local limit = limit_of(r.access)
  if #options == 0 then r.access.reach = "nothing" end
  if r.access.reach == "nothing" and not (request.graphics and request.command[1]) then
    local reason = limit or "this kernel has none of them"
    failure.raise("no event of the preset %s can be recorded; %s", request.preset.name, reason)
  end
  if limit then
    terminal.warn(limit)
  elseif #left_out > 0 then
    terminal.warn("this kernel does not have " .. table.concat(left_out, ", "))
  end
  if request.graphics and not request.command[1] then
    terminal.warn "frames are recorded only of a program that benchlab launches: add -- COMMAND"
  end
end

---@param r LinuxRecording
local function start_perf(r)
  local request, game, is_whole = r.request, r.game, r.access.reach == "machine"
  -- A process can be followed into those that it starts only from before it starts them.
  if request.delay and game and not is_whole then
    r.skipped = request.delay
  elseif request.delay then
    if game then game:release() end
    steps.delay(request.delay).run()
  end
  steps.check_not_stopped()
  r.began = system.now()
  if r.access.reach == "nothing" then return end
  local pids = not is_whole and (game and tostring(game.pid) or own_processes()) or nil
  r.file_names = r.access.tracepoints["block:block_rq_issue"]
      and r.wanted.optional["block:block_rq_issue"] ~= nil
      and watch_files(game and game.pid)
    or nil
  r.throttling = game and watch_throttling(game.pid)
  local started, run = pcall(perf.start, perf.arguments(r.wanted, r.access, r.path, pids))
  if not started then os.remove(r.path) end
  r.perf = failure.check(started and run or nil, run)
end

---@param r LinuxRecording
local function poll(r)
  if r.file_names then r.file_names:poll() end
  if r.throttling then r.throttling:poll() end
end

---@param r LinuxRecording
local function save_context(r)
  local trace = r.file_names and require("benchlab.trace").read(r.path, { tables = { "disk" } })
  local ids = trace and trace:has "disk" and trace.disk:where "file":group "file":values "file"
  local names = r.file_names and r.file_names:finish(ids or {}) or {}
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
local function stop_perf(r)
  if r.perf then
    r.perf:stop()
  else
    write_empty_trace(r)
  end
  local symbols = r.access.reach ~= "user" and r.perf and kernel_symbols()
  if symbols then output.save(folder.join(r.request.folder, capture.KERNEL_SYMBOLS), symbols) end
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
    return game:has_ended() or r.perf and r.perf:has_ended()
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
  local presents = game.log and hooks.save(game.log, path)
  if presents == 0 then
    terminal.warn(game.name .. " presented no frames through 64-bit Vulkan, GLX or EGL")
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
  r.wanted = events_of(request.preset)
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
    "Ask perf what it may record; without privileges, that is less than what follows",
    check_access
  )
  local first_new = request.folder
  while
    not lfs.attributes(files.split(first_new), "mode") and first_new ~= files.split(first_new)
  do
    first_new = files.split(first_new)
  end
  local creation = folder.creation(request.folder)
  plan[#plan + 1] = creation
  local held = command[1]
    and add(
      ("Prepare to launch, as the user%s: %s"):format(
        request.graphics and ", with the present hooks" or "",
        command_line(command)
      ),
      function()
        r.game = launch.hold(command, request.graphics, r.user)
        -- Should benchlab be killed, the capture still leads to its presents.
        if r.game.log then
          lfs.link(r.game.log, folder.join(request.folder, capture.PRESENTS), true)
        end
      end
    )
  local started = add(
    (request.delay and ("After %g s: "):format(request.delay) or "")
      .. "perf "
      .. command_line(perf.arguments(r.wanted, perf.FULL_ACCESS, r.path)),
    start_perf
  )
  add(steps.recording(request.timed).says:gsub("Enter", held and "it ends" or "%0"), record)
  add("Stop perf, and save the kernel's symbols", stop_perf, started)
  if held then add("Save the presents, and leave the program be", detach_game, held) end
  add("Save the names of the files that were read and written", save_context)
  plan[#plan + 1] = reports.step(request, r.path, function()
    return { from = r.skipped and math.floor(r.skipped * 1e9 + 0.5) }
  end)
  add("Under sudo, give the folder to the user", function()
    if r.user then invoker.give(r.user, first_new) end
  end, creation)
  return plan
end

---@return Finding[]
function linux.check()
  local version, missing = perf.version()
  local findings = {
    {
      subject = "perf",
      says = version and "version " .. version or missing,
      state = version and "ok" or "problem",
    },
  }
  local access = version and perf.access()
  if access then
    local limit, paranoid = limit_of(access), files.read "/proc/sys/kernel/perf_event_paranoid"
    findings[2] = {
      subject = "privileges",
      says = limit and ("kernel.perf_event_paranoid is %s; %s"):format(
        paranoid and paranoid:match "%S+" or "absent",
        limit
      ) or "the whole machine can be recorded",
      state = access.reach == "nothing" and "problem" or limit and "note" or "ok",
    }
  end
  local has_symbols = kernel_symbols() ~= nil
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
