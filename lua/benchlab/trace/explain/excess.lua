-- What changed: how much of a frame's extra time each of its parts accounts for.

local pace = require "benchlab.trace.frames.pace"
local query = require "benchlab.format.query"
local rules = require "benchlab.trace.rules"

local excess = {}

---A thread that wanted a CPU for this much of the typical frames is part of the usual load. One that
---nearly always did takes turns with the game as soon as that runs for longer.
local USUAL_LOAD, CONSTANT_LOAD = 0.1, 0.75

---A frame keeps to a refresh when its length is within this of a multiple of the typical one.
local NEAR_MULTIPLE = 0.1

---@param list Part[]
---@param field string
---@return number
local function sum(list, field)
  local total = 0
  for _, part in ipairs(list) do
    total = total + part[field]
  end
  return total
end

---@param list Part[]
---@param test fun(part: Part): any
---@return Part[]
local function those(list, test)
  local chosen = {}
  for _, part in ipairs(list) do
    chosen[#chosen + 1] = test(part) and part or nil
  end
  return chosen
end

---@param list Part[]
---@param key_of fun(part: Part): any nil leaves a part out
---@return table<any, Part[]>
local function grouped(list, key_of)
  local groups = {}
  for _, part in ipairs(list) do
    local key = key_of(part)
    if key then
      groups[key] = groups[key] or {}
      table.insert(groups[key], part)
    end
  end
  return groups
end

---Time that only moved between some parts, as work does between the threads of a pool, is no
---excess. So those that grew share what all of them gained together.
---@param list Part[]
local function share_out(list)
  local gained, grown = math.max(sum(list, "time") - sum(list, "usual"), 0), sum(list, "excess")
  for _, part in ipairs(list) do
    part.excess = grown > gained and part.excess * gained / grown or part.excess
  end
end

---@param part Part
---@return string
local function class_of(part)
  if part.in_fault then return "fault" end
  if part.throttled then return "throttled" end
  return part.state == "waiting" and ("%s %s"):format(part.reason, part.transfer) or part.state
end

---A periodic thread's usual wait may be ended by something else, such as a signal. It is then
---followed to other threads' waits, but is the same slack.
---@param part Part
---@return boolean
local function is_idle(part)
  if part.state ~= "waiting" or part.in_fault or part.transfer then return false end
  for _, list in ipairs { "stop_reasons", "disk_reasons", "fault_reasons", "device_reasons" } do
    if rules.matcher(list)(part.reason) then return false end
  end
  return true
end

---A watch learns the reason for a wait only once a frame is overdue. So a thread's usual waits that
---have none are taken for the same as its longest that has one, and that ended alike.
---@param list Part[]
local function match_unnamed_waits(list)
  local groups = grouped(list, function(part)
    local is_plain = part.state == "waiting" and not part.in_fault and not part.transfer
    return is_plain
        and ("%d %s %s"):format(part.thread.tid, part.waker and part.waker.tid, part.timed_out)
      or nil
  end)
  for _, alike in pairs(groups) do
    local unnamed, named = nil, nil
    for _, part in ipairs(alike) do
      if part.reason == "interruptible" then
        unnamed = part
      elseif is_idle(part) and part.time > (named and named.time or 0) then
        named = part
      end
    end
    if unnamed and named and unnamed.usual > unnamed.time then
      local share = 1 - unnamed.time / unnamed.usual
      for _, field in ipairs { "usual", "usual_count" } do
        local moved = share * unnamed[field]
        named[field], unnamed[field] = named[field] + moved, unnamed[field] - moved
      end
    end
  end
end

---The wait for a deadline takes whatever is left of the period, so its mean says little. It is a
---cause only by what it took beyond its full length.
---@param case FrameGroup
---@param pacing Pacing
local function discount_slack(case, pacing)
  local idle = those(case.parts, is_idle)
  share_out(idle)
  for _, part in ipairs(idle) do
    local is_own = part.thread == case.frames[1].thread and part.reason == pacing.reason
    if is_own and not part.waker then
      part.excess = math.min(part.excess, math.max(part.time - pacing.full, 0))
    end
  end
end

---A thread that runs for three times as long has three times its usual samples in every module.
---@param list Part[] of one thread running
local function note_unusual(list)
  local time, usual = sum(list, "time"), sum(list, "usual")
  for _, part in ipairs(list) do
    local rest = usual - part.usual
    local growth = rest > usual / 20 and (time - part.time) / rest or time / math.max(usual, 1)
    part.unusual = math.max(math.min(part.time - part.usual * growth, part.excess), 0)
  end
end

---What a thread's time in a state varies by anyway, from one typical frame to the next, is less of a
---change than as much of something new. Up to half of an excess can be put down to that.
---@param case FrameGroup
local function discount_variation(case)
  local groups = grouped(case.parts, function(part)
    return part.excess > 0 and part.thread.tid .. part.state or nil
  end)
  for key, own in pairs(groups) do
    local familiar = those(own, function(part)
      return part.usual > 0
    end)
    local kept = 1
      - math.min((case.deviations[key] or 0) / math.max(sum(familiar, "excess"), 1), 0.5)
    for _, part in ipairs(familiar) do
      part.excess = part.excess * kept
    end
  end
end

---Moves some excess from one list of parts to the `shared` time of another.
---@param from Part[]
---@param to Part[]
---@param amount number
local function move(from, to, amount)
  local available, receiving = sum(from, "excess"), sum(to, "excess")
  amount = math.min(amount, available)
  if amount <= 0 or receiving <= 0 then return end
  for _, part in ipairs(to) do
    part.shared = part.shared + amount * part.excess / receiving
  end
  for _, part in ipairs(from) do
    part.excess = part.excess * (1 - amount / available)
  end
end

---@param trace Trace
---@param case FrameGroup
---@return table<integer, number> demand by thread id, the share of typical frames that it wanted a CPU
local function usual_demand(trace, case)
  local spans, demand = query.table(case.usual, "ts:moment, dur:time"), {}
  local tids, times = trace.states
    :during(spans)
    :where "state == 'running' or state == 'ready'"
    :group("tid = thread.tid", "time = sum(dur)")
    :values("tid, time / $all", { all = spans:value "sum(dur)" })
  for i, tid in ipairs(tids) do
    demand[tid] = tid ~= 0 and times[i] or nil
  end
  return demand
end

---A load that is there in every frame is not why this one was slow. It takes its usual share of
---any more work, and a thread that wakes more often than usual has to wait its turn more often.
---@param trace Trace
---@param case FrameGroup
---@param classes table<string, Part[]>
local function discount_steady_load(trace, case, classes)
  local ready, running = classes.ready, classes.running
  local demand, steady, competitors, counted = usual_demand(trace, case), {}, 0, {}
  for _, part in ipairs(ready) do
    local tid = part.holder and part.holder.tid
    part.usual_holder = not tid or (demand[tid] or 0) >= USUAL_LOAD
    steady[#steady + 1] = part.usual_holder and part or nil
    if tid and part.time > 0 and not counted[tid] and (demand[tid] or 0) >= CONSTANT_LOAD then
      competitors, counted[tid] = competitors + 1, true
    end
  end
  local others = those(case.parts, function(part)
    return part.state ~= "ready" and part.state ~= "unknown"
  end)
  local woken = those(steady, function(part)
    return part.woken
  end)
  -- A cycle's one late wake is cut into a stretch for each holder, so its waits are counted instead.
  local counted_by = case.pacing
      and those(others, function(part)
        return part.state == "waiting"
      end)
    or woken
  local wakes = sum(counted_by, "count")
  local more_wakes = math.max(wakes - sum(counted_by, "usual_count"), 0) / math.max(wakes, 1)
  move(woken, others, more_wakes * sum(woken, "time"))

  local working = those(others, function(part)
    return part.state == "running"
  end)
  local rate = math.max(competitors, sum(ready, "usual") / math.max(sum(running, "usual"), 1))
  -- A cycle waits for a CPU when it wakes, however little it has to do.
  local delayed = those(steady, function(part)
    return not (case.pacing and part.woken)
  end)
  move(delayed, working, rate * sum(working, "excess"))
end

---A frame that is a little late misses a refresh, and then waits for the next in the wait that paces
---every frame. That is the effect, not the cause. But to be late at all, the frame must have used up
---the slack that this wait usually is.
---@param case FrameGroup
---@param typical number
local function discount_missed_refresh(case, typical)
  local off_multiple, pacing = pace.off_multiple(sum(case.frames, "dur"), typical), nil
  if off_multiple > NEAR_MULTIPLE then return end
  for _, part in ipairs(case.parts) do
    local is_in_all = part.state == "waiting" and part.usual_count >= 0.8 * #case.frames
    if is_in_all and part.excess > 0 and part.usual > (pacing and pacing.usual or 0) then
      pacing = part
    end
  end
  if not pacing then return end
  local slack = pacing.usual / #case.frames
  local others = sum(case.parts, "excess")
    + sum(case.parts, "shared")
    - pacing.excess
    - pacing.shared
  -- With next to no slack, only a frame that is an exact multiple shows that this wait paces it.
  local is_paced = slack >= typical / 50 or off_multiple <= NEAR_MULTIPLE / 10
  if is_paced and others >= math.max(0.7 * slack, case.least_excess) then
    pacing.excess, pacing.shared = math.max(pacing.excess - typical, 0), 0
  end
end

---Gives each of a case's parts its `excess` and `shared`, and sorts them by those.
---@param trace Trace
---@param case FrameGroup
---@param typical number the length of a frame
---@return number total
function excess.assign(trace, case, typical)
  local list = case.parts
  match_unnamed_waits(list)
  for _, part in ipairs(list) do
    part.excess, part.shared = math.max(part.time - part.usual, 0), 0
  end
  local threads = grouped(list, function(part)
    return class_of(part) == "running" and part.thread.tid or nil
  end)
  for _, own in pairs(threads) do
    share_out(own)
  end
  local classes = grouped(list, class_of)
  for _, class in pairs(classes) do
    share_out(class)
  end
  if case.pacing then discount_slack(case, case.pacing) end
  for _, own in pairs(threads) do
    note_unusual(own)
  end

  classes.running, classes.ready = classes.running or {}, classes.ready or {}
  if #case.usual > 0 then
    local interrupts = classes.interrupt or {}
    local rate = sum(interrupts, "usual") / math.max(sum(classes.running, "usual"), 1)
    move(interrupts, classes.running, rate * sum(classes.running, "excess"))
    if sum(classes.ready, "excess") > rules.get "least_share" * sum(list, "excess") then
      discount_steady_load(trace, case, classes)
    end
    if case.is_paced then discount_missed_refresh(case, typical) end
    discount_variation(case)
  end

  for place, part in ipairs(list) do
    part.left, part.place = part.excess, place
    part.is_work = part.state == "running" and part.activity ~= "recorder"
  end
  table.sort(list, function(a, b)
    local x, y = a.excess + a.shared, b.excess + b.shared
    return x > y or x == y and a.place < b.place
  end)
  return sum(list, "excess") + sum(list, "shared")
end

return excess
