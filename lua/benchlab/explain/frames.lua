-- The focus process's frames with the render thread's totals, and each as rules see it: against
-- typical frames nearby, and with the chain of threads that it waited for.

local rules = require "benchlab.rules"
local subject = require "benchlab.explain.subject"

local frames = {}

---The frames of the process's main swap chains, each with its `limit` for a stutter. One whose
---thread was not recorded cannot be examined.
---@param trace Trace
---@param options ReportOptions
---@return Table
function frames.of_focus(trace, options)
  local own = trace.frames:where("process == $focus and dur > 0 and thread", options)
  local streams =
    own:group("swap_chain", "frames = count(), median = p50(dur), from = min(ts), to = max(ts)")
  local bindings =
    { main = streams:sort "-frames"[1], share = rules.get "stream_share", factor = options.stutter }
  if bindings.main then
    -- One that comes before or after the main one is the same window, made again.
    streams = streams:where(
      "frames >= $share * $main.frames or to <= $main.from or from >= $main.to",
      bindings
    )
  end
  return own
    :join(streams, { as = "stream", on = "swap_chain" })
    :where "stream"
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

local MOST_DISTANT = 256

---In a long run of stutters, frames from all over the stream have to stand in for near ones.
---@param index SubjectIndex
---@param all Table
---@param row Row
---@return Table neighbours those that are no stutters, and not the frame itself
local function neighbours_of(index, all, row)
  local reach = math.floor(math.min(rules.get "neighbours" * row.limit / 2, 1 << 61))
  local bindings = { row = row, from = row.ts - reach, to = row.ts + row.dur + reach }
  local test = "swap_chain == $row.swap_chain and dur <= limit"
  local near = all:where("ts >= $from and ts < $to and ts ~= $row.ts and " .. test, bindings)
  if #near > 0 then return near end
  index.distant = index.distant or {}
  index.distant[row.swap_chain] = index.distant[row.swap_chain]
    or all:where(test, bindings):sort "ts * 2654435761 % 65521":take(MOST_DISTANT)
  return index.distant[row.swap_chain]:where("ts ~= $row.ts", bindings)
end

---Adds the wakers of a thread's waits to the chain, those of the waits that grew most first, each
---followed by its own. Several can share one wait's work, as in a pool.
---@param frame Frame
---@param waiter Subject
---@param seen table<integer, boolean> the threads already in the chain
local function follow(frame, waiter, seen)
  local enough = math.max(rules.get "follow_share" * frame.excess.own, 1)
  if (waiter.excess.waiting or 0) < (waiter == frame and enough or enough / #frame.chain) then
    return
  end
  for _, wait in ipairs(waiter.waits) do
    local is_small = wait.excess < math.max(rules.get "least_share" * frame.excess.own, 1)
    if is_small or #frame.chain >= rules.get "most_followed" then return end
    if wait.waker and not seen[wait.waker.tid] then
      local link = subject.of_waker(waiter, wait.waker)
      link.typical = wait.excess < wait.time and subject.of_waker(waiter.typical, wait.waker) or nil
      link.excess, link.chain = subject.excess(link, link.typical or {}), {}
      frame.chain[#frame.chain + 1], seen[wait.waker.tid] = link, true
      follow(frame, link, seen)
    end
  end
end

---A frame that is a little late misses a refresh, and then waits for the next: up to a whole frame
---more, in the wait that paces every frame. That part is the effect, not the cause. But to be late
---at all, it must have used up the slack that this wait usually is.
---@param frame Frame
---@return integer excess without that part
local function own_excess(frame)
  local excess, is_sleep = frame.excess.dur, rules.matcher "sleep_reasons"
  if not frame.typical or frame.excess.waiting <= excess / 10 then return excess end
  for _, wait in ipairs(frame.waits) do
    local slack = wait.time - wait.excess
    local is_outside = not wait.waker or wait.waker.process ~= frame.thread.process
    if slack > 0 and wait.excess > 0 and is_outside and not is_sleep(wait.reason) then
      local effect = math.min(wait.excess, frame.dur - excess)
      return math.max(excess - effect, math.min(slack, excess))
    end
  end
  return excess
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

  local neighbours, usual = neighbours_of(known.index, all, row), {}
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
  frame.excess.own, frame.chain = own_excess(frame), {}
  if known.trace:has "ready" then follow(frame, frame, { [frame.thread.tid] = true }) end
  return frame
end

return frames
