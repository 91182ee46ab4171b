-- A recording of the Linux kernel's events, through the helper.

local capture = require "benchlab.trace.input.capture"
local catalog = require "benchlab.trace.catalog"
local core = require "benchlab.core.recorder"
local events = require "benchlab.trace.record.events"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local helpers = require "benchlab.trace.record.helper"
local lfs = require "lfs"
local make_header = require "benchlab.trace.record.perf_header"
local output = require "benchlab.system.output"
local steps = require "benchlab.trace.record.steps"
local terminal = require "benchlab.system.terminal"

local kernel = {}

local WITHOUT = "no wakers, wait reasons, interrupts or disk I/O"

local LIMITS = {
  machine = "tracepoints are not allowed, so there are " .. WITHOUT,
  kernel = "only your own processes can be recorded, with " .. WITHOUT,
  user = "only your own processes' own code can be recorded, with " .. WITHOUT,
  nothing = "the kernel lets this user record nothing",
}

local SMALLEST_RING, SECONDS_TO_START = 64 << 10, 60

---@param reach Reach
---@return string? limit what cannot be recorded, and how to allow it
function kernel.limit_of(reach)
  return LIMITS[reach] and ("%s: %s"):format(LIMITS[reach], catalog.HOW_TO_ALLOW)
end

---@class KernelRecording
---@field helper Helper
---@field reach Reach
---@field is_whole boolean every process is recorded
---@field events KernelEvent[] none when nothing is allowed
---@field left_out string[]
---@field symbols string? the kernel's
---@field symbols_path string? where they are instead, once they are saved
---@field recording Recording once it is open
---@field rings integer[] their sizes on each CPU, once it is open
---@field package head string
---@field package trailer string
local Kernel = {}
Kernel.__index = Kernel

---Finds out what can be recorded.
---@param wanted WantedEvents
---@param with_waits boolean?
---@return KernelRecording
function kernel.prepare(wanted, with_waits)
  local helper = helpers.start()
  local reach = helper:reach()
  local self =
    { helper = helper, reach = reach, is_whole = reach == "tracepoints" or reach == "machine" }
  self.events, self.left_out = events.choose(wanted, helper, reach, with_waits)
  return setmetatable(self, Kernel)
end

function Kernel:warn_of_limits()
  local limit = kernel.limit_of(self.reach)
  if limit then
    terminal.warn(limit)
  elseif self.left_out[1] then
    terminal.warn(
      "this kernel does not have, or the recorder may not open, "
        .. table.concat(self.left_out, ", ")
    )
  end
end

---Leaves out every process but those that `open` is given, and those that they start.
function Kernel:follow_only()
  self.is_whole = false
  for _, event in ipairs(self.events) do
    event.has.followed = true
  end
end

---@param symbols string the kernel's
---@param name string of a function or another symbol
---@return integer?
local function address_in(symbols, name)
  local at = symbols:find(" " .. name .. "\n", 1, true)
  return at and tonumber(symbols:sub(math.max(at - 18, 1), at):match "(%x+) %a $", 16)
end

---An ordinary user may lock little memory, so the rings are halved until they fit.
---@param self KernelRecording
---@param overwrites boolean
---@param fit (fun(rings: integer[]))?
---@return string reply
local function open_events(self, overwrites, fit)
  while true do
    if fit then fit(self.rings) end
    local lines = { table.concat(self.rings, " ") .. (overwrites and " 1" or " 0") }
    for i, event in ipairs(self.events) do
      lines[i + 1] = events.encode(event)
    end
    local reply, message = self.helper:ask("open", lines)
    if reply then return reply end
    local place, reason = assert(message):match "^(%d+): (.*)"
    if reason ~= "no room for its rings" or math.max(table.unpack(self.rings)) == SMALLEST_RING then
      failure.raise(
        "cannot record %s: %s",
        place and self.events[tonumber(place)].name or "",
        reason or message
      )
    end
    for i, size in ipairs(self.rings) do
      self.rings[i] = math.max(size // 2, SMALLEST_RING)
    end
  end
end

---@param event KernelEvent
---@return string
local function use_of(event)
  return event.ring == events.RINGS.waits and "wait"
    or event.ring == events.RINGS.samples and "copy"
    or events.takes_waits(event) and "switch"
    or "plain"
end

---@param pids integer[] the processes that some or all of the events follow
---@param rings integer[] the sizes that are wished for
---@param fit (fun(rings: integer[]))? for clips: fits the events to the sizes that are tried
function Kernel:open(pids, rings, fit)
  failure.check(self.helper:ask("follow", pids))
  self.rings = table.move(rings, 1, #rings, 1, {})
  local reply, at, uses, listed = open_events(self, fit ~= nil, fit), 1, {}, {}
  for _, event in ipairs(self.events) do
    event.attributes, event.ids, at = ("<s8s8"):unpack(reply, at)
    for offset = 1, #event.ids, 8 do
      uses[("<i8"):unpack(event.ids, offset)] = use_of(event)
    end
    if event.part_of then event.part_of.ids = event.part_of.ids .. event.ids end
    listed[#listed + 1] = not event.part_of and event or nil
  end
  self.symbols = self.reach ~= "user" and self.helper:kernel_symbols() or nil
  local followed = not self.is_whole and pids[1] or nil
  self.head, self.trailer = make_header(listed, self.helper, function(name)
    return address_in(self.symbols or "", name)
  end, followed)
  self.recording = core.new_recording(self.helper.channel, uses, fit ~= nil)
end

---@param folder string
---@param from integer? for a clip
function Kernel:write_to(folder, from)
  local path = folder .. "/" .. capture.RECORDING
  local done, message = self.recording:write(path, self.head, self.trailer, from)
  if not done then failure.raise("cannot write %s: %s", path, message) end
end

---The kernel's symbols are large, so they are then kept only there.
---@param folder string
function Kernel:save_symbols(folder)
  if not self.symbols then return end
  local path = folder .. "/" .. capture.KERNEL_SYMBOLS
  output.save(path, self.symbols)
  self.symbols, self.symbols_path = nil, path
  collectgarbage()
end

---Clips share one file of them.
---@param clip string its folder
function Kernel:share_symbols(clip)
  local own = clip .. "/" .. capture.KERNEL_SYMBOLS
  if self.symbols_path and not lfs.link(self.symbols_path, own) then
    output.save(own, failure.check(files.read(self.symbols_path)))
  end
end

---Returns once the events are being recorded.
function Kernel:start()
  self.recording:start()
  for _ = 1, SECONDS_TO_START * 500 do
    local state = self.recording:state()
    if state.has_begun then return end
    if state.has_ended then break end
    steps.check_not_stopped()
    core.pause(2)
  end
  failure.raise "the recorder did not start"
end

---@return string? problem why a file ended early
function Kernel:stop()
  local had_ended = self.recording and self.recording:state().has_ended
  if self.recording then self.recording:stop() end
  self.helper:close()
  return self.recording and self.recording:state().problem
    or had_ended and "the recorder was ended"
    or nil
end

return kernel
