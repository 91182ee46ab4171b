-- What a watch records of a preset's events, and in how much memory. It is always on, so it leaves
-- out what costs most: a stack at every switch, and an event for every page fault.

local events = require "benchlab.trace.record.events"
local kernel = require "benchlab.trace.record.kernel"

---For all CPUs together. A ring's size is a power of two.
local SAMPLE_BYTES, EVENT_BYTES, TASK_BYTES = 32 << 20, 8 << 20, 2 << 20

---A sample takes this much, however little of the stack is in use.
local SAMPLE_SIZE, LONGEST_PERIOD = 8500, 4000000

---@param all integer
---@param least integer
---@return integer size on each CPU
local function share(all, least)
  local cpus = #require("benchlab.core.machine").allowed()
  return 1 << math.floor(math.log(math.min(math.max(all // cpus, least), all // 2), 2))
end

local watch_events = {}

---@param preset Preset
---@return KernelRecording
function watch_events.prepare(preset)
  local wanted, kept = events.of_preset(preset), {}
  for _, spelling in ipairs(wanted.events) do
    kept[#kept + 1] = not spelling:find "^page%-faults" and spelling or nil
  end
  wanted.events = kept
  local recording = kernel.prepare(wanted)
  for _, event in ipairs(recording.events) do
    event.has.empty_stack = events.takes_waits(event)
    event.has.stack, event.has.not_idle =
      events.is_clock(event) and event.has.stack, events.is_clock(event)
  end
  local switch = events.named(recording.events, "sched:sched_switch")
  if switch and switch.has.empty_stack then
    -- Waits for a disk are few, and often too short for the watchdog, so they keep the kernel's part of
    -- their stacks, which tells their reason. The rest would be wrong without frame pointers.
    local has = { stack = true, empty_stack = true, if_uninterruptible = true }
    local rare = { part_of = switch, has = has }
    switch.has.unless_uninterruptible = true
    table.insert(recording.events, setmetatable(rare, { __index = switch }))
  end
  return recording
end

---Where the rings are small, the clock is slowed until they hold a second.
---@param recording KernelRecording
---@param pid integer
function watch_events.open(recording, pid)
  local rings = {
    share(TASK_BYTES, 128 << 10) // 2,
    share(EVENT_BYTES, 512 << 10),
    share(SAMPLE_BYTES, 512 << 10),
    64 << 10,
  }
  recording:open({ pid }, rings, function(sizes)
    for _, event in ipairs(recording.events) do
      if event.ring == events.RINGS.samples and event.name:find "%-clock" then
        event.period =
          math.max(event.period, math.min(1000000000 * SAMPLE_SIZE // sizes[3], LONGEST_PERIOD))
      end
    end
  end)
end

return watch_events
