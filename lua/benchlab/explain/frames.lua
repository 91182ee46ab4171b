-- The focus process's frames with the render thread's totals, and each as rules see it: against
-- typical frames nearby, and with the chain of threads that it waited for.

local rules = require "benchlab.rules"
local subject = require "benchlab.explain.subject"

local frames = {}

---The frames of the process's main swap chains, each with its `limit` for a stutter.
---@param trace Trace
---@param options ReportOptions
---@return Table
function frames.of_focus(trace, options)
  local own = trace.frames:where("process == $focus and dur > 0", options)
  local streams = own:group("swap_chain", "frames = count(), median = p50(dur)")
  local bindings = {
    least = rules.get "stream_share" * (streams:value "max(frames)" or 0),
    factor = options.stutter,
  }
  return own
    :join(streams, { as = "stream", on = "swap_chain" })
    :where("stream.frames >= $least", bindings)
    :select("ts, dur, thread, swap_chain, gpu_busy, limit = $factor * stream.median", bindings)
end

---Adds `running`, `ready`, `waiting` and `interrupt` to every frame at once.
---@param trace Trace without a window
---@param rows Table
---@return Table
function frames.with_totals(trace, rows)
  local columns = "ts, dur, thread, swap_chain, gpu_busy, limit, "
  if not trace:has "states" or #rows == 0 then
    return rows:select(columns .. "running = nil, ready = nil, waiting = nil, interrupt = nil")
  end
  local own = trace.states:where("process == $frame.thread.process", { frame = rows[1] })
  local states = own:during(rows, { as = "frame", on = "thread" })
  local joined = rows
    :select "*, frame = self"
    :join(states:group("frame", subject.STATE_TOTALS), { as = "states", on = "frame" })
  joined =
    joined:select "*, held = states.held or 0ns, ready = states.ready or 0ns, waiting = states.waiting or 0ns"
  if not trace:has "interrupts" then
    return joined:select(columns .. "running = held, ready, waiting, interrupt = nil")
  end

  local on_top =
    trace.interrupts:during(states:where "state == 'running'", { as = "run", on = "cpu" })
  joined = joined:join(
    on_top:group("frame = run.frame", subject.INTERRUPT_TOTAL),
    { as = "on_top", on = "frame" }
  )
  return joined
    :select "*, interrupt = on_top.interrupt > held and held or on_top.interrupt or 0ns"
    :select(columns .. "running = held - interrupt, ready, waiting, interrupt")
end

---@param known table
---@param row Row
---@return Subject
local function from_row(known, row)
  local ts, dur = row.ts, row.dur
  return subject.new {
    trace = known.trace,
    index = known.index,
    thread = row.thread,
    spans = row,
    ts = ts,
    dur = dur,
    running = row.running,
    ready = row.ready,
    waiting = row.waiting,
    interrupt = row.interrupt,
    gpu_busy = row.gpu_busy,
  }
end

local MEDIANS = "p50(dur), p50(running), p50(ready), p50(waiting), p50(interrupt), p50(gpu_busy)"

---@param all Table
---@param row Row
---@return Table neighbours those that are no stutters, and not the frame itself
local function neighbours_of(all, row)
  local reach = math.floor(rules.get "neighbours" * row.limit / 2)
  local bindings = { row = row, from = row.ts - reach, to = row.ts + row.dur + reach }
  local test = "swap_chain == $row.swap_chain and dur <= limit and ts ~= $row.ts"
  local near = all:where("ts >= $from and ts < $to and " .. test, bindings)
  return #near > 0 and near or all:where(test, bindings)
end

---@param waits Wait[]
---@param seen table<integer, boolean> the threads already in the chain
---@return Wait?
local function first_to_follow(waits, seen)
  for _, wait in ipairs(waits) do
    if wait.waker and not seen[wait.waker.tid] then return wait end
  end
  return nil
end

---Follows the waker of the wait that grew most, and so on down.
---@param frame Frame
---@return Subject[]
local function follow(frame)
  local chain, seen = {}, { [frame.thread.tid] = true }
  local least = math.max(rules.get "follow_share" * frame.excess.dur, 1)
  ---@type Subject
  local last = frame
  while #chain < rules.get "follow_depth" and (last.excess.waiting or 0) >= least do
    local wait = first_to_follow(last.waits, seen)
    if not wait or wait.excess < least then break end
    local link = subject.of_waker(last, wait.waker)
    link.typical = wait.excess < wait.time and subject.of_waker(last.typical, wait.waker) or nil
    link.excess = subject.excess(link, link.typical or {})
    chain[#chain + 1], seen[wait.waker.tid], last = link, true, link
  end
  return chain
end

---@param known { trace: Trace, index: SubjectIndex }
---@param all Table from `frames.with_totals`
---@param row Row one of them
---@return Frame
function frames.examine(known, all, row)
  local frame = from_row(known, row) --[[@as Frame]]
  frame.unknown = math.max(
    0,
    frame.dur
      - (frame.running or 0)
      - (frame.ready or 0)
      - (frame.waiting or 0)
      - (frame.interrupt or 0)
  )

  local neighbours, usual = neighbours_of(all, row), {}
  local medians = { neighbours:value(MEDIANS) }
  for i, name in ipairs(subject.TOTALS) do
    usual[name] = medians[i]
  end
  frame.excess = subject.excess(frame, #neighbours > 0 and usual or frame)
  if usual.waiting then
    frame.typical = from_row(
      known,
      neighbours:sort("abs(waiting - $waiting) + abs(dur - $dur)", usual):take(1)[1]
    )
  end
  frame.chain = known.trace:has "ready" and follow(frame) or {}
  return frame
end

return frames
