-- A thread over some stretches of time, as rules see it. Every field is worked out on first use,
-- since most rules look at little.

local fields = require "benchlab.fields"
local query = require "benchlab.query"

local subject = {}

---@class Totals
---@field dur integer
---@field running integer on a CPU, less the interrupts on top of it
---@field ready integer
---@field waiting integer
---@field interrupt integer
---@field gpu_busy integer?
---@field own integer of a frame's excess: `dur`, less what missing a refresh added

---@class Wait
---@field reason string?
---@field waker Row?
---@field driver string?
---@field time integer
---@field excess integer over the same wait in a typical frame

---The totals are nil when their events were not recorded.
---@class Subject: Totals
---@field trace Trace
---@field thread Row
---@field name string
---@field spans Table|Span the stretches of time
---@field ts integer
---@field unknown integer
---@field chain Subject[] of a frame: the threads that it waited for, in order
---@field waiter Subject? the one that waited for this
---@field excess Totals
---@field typical Subject? the same thread, in the same part of a typical frame
---@field states Table
---@field samples Table
---@field faults Table
---@field disk Table
---@field interrupts Table all on the CPUs that it ran on
---@field interruptions Table those on top of it
---@field delays Table those on the CPU that it was ready for
---@field holders Table the other threads' time on that CPU
---@field waits Wait[] by their excess, greatest first
---@field package index SubjectIndex

---@class Frame: Subject

---Parts of `tr.states`, each in a store of its own, where a stretch of time is quick to find.
---@class SubjectIndex
---@field threads table<string, Table>
---@field running Table?
---@field disk Table?
---@field distant table<integer, Table>? by swap chain, a sample of its frames that are no stutters

local NO_INTERRUPTS = query.table({}, "ts:moment, dur:time, cpu:id, kind, module, symbol, nested")

local OWN_STORE = "*, stop = ts + dur"
local ON_CPU = { on = "cpu" }

local LAZY = {}

---@param self Subject
function LAZY.name(self)
  local thread = self.thread
  return thread.name and ("thread %s"):format(thread.name) or tostring(thread)
end

---@param self Subject
function LAZY.states(self)
  local thread, threads = self.thread, self.index.threads
  local key = thread.tid .. "@" .. thread.ts
  threads[key] = threads[key]
    or self.trace.states:where("thread == $thread", self):select(OWN_STORE)
  return threads[key]:during(self.spans)
end

for _, name in ipairs { "samples", "faults" } do
  ---@param self Subject
  LAZY[name] = function(self)
    return self.trace[name]:during(self.spans):where("thread == $thread", self)
  end
end

---@param self Subject
function LAZY.disk(self)
  self.index.disk = self.index.disk or self.trace.disk:select(OWN_STORE)
  return self.index.disk:during(self.spans):where("thread == $thread", self)
end

---@param self Subject
function LAZY.ts(self)
  return (self.spans --[[@as Table]]):value "min(ts)"
end

---@param self Subject
function LAZY.interruptions(self)
  return self.trace.interrupts:during(self.states:where "state == 'running'", ON_CPU)
end

---@param self Subject
function LAZY.interrupts(self)
  local cpus = self.states:where "state == 'running'":group "cpu"
  return self.trace.interrupts
    :during(self.spans)
    :join(cpus, { as = "ran_on", on = "cpu" })
    :where "ran_on"
end

---@param self Subject
function LAZY.delays(self)
  if not self.trace:has "interrupts" then return NO_INTERRUPTS end
  return self.trace.interrupts:during(self.states:where "state == 'ready'", ON_CPU)
end

---@param self Subject
function LAZY.holders(self)
  local index = self.index
  index.running = index.running or self.trace.states:where "state == 'running'":select(OWN_STORE)
  return index.running:during(self.states:where "state == 'ready'", ON_CPU)
end

---@param self Subject
---@return Wait[]
---@return table<string, Wait> by_key
local function list_waits(self)
  local waits, by_key = {}, {}
  local totals =
    self.states:where "state == 'waiting'":group("reason, waker, driver", "time = sum(dur)")
  local reasons, wakers, tids, drivers, times =
    totals:values "reason, waker, waker.tid, driver, time"
  for i, time in ipairs(times) do
    waits[i] =
      { reason = reasons[i], waker = wakers[i], driver = drivers[i], time = time, excess = time }
    by_key[("%s %s %s"):format(reasons[i], tids[i], drivers[i])] = waits[i]
  end
  return waits, by_key
end

---@param self Subject
function LAZY.waits(self)
  local waits, by_key = list_waits(self)
  if self.typical then
    for key, usual in pairs(select(2, list_waits(self.typical))) do
      if by_key[key] then by_key[key].excess = by_key[key].time - usual.time end
    end
  end
  table.sort(waits, function(a, b)
    return a.excess > b.excess
  end)
  return waits
end

---Fields that are rightly nil when their events are missing.
local OPTIONAL = {
  running = true,
  ready = true,
  waiting = true,
  interrupt = true,
  gpu_busy = true,
  typical = true,
  waiter = true,
}

local metatable = {
  __index = function(self, name)
    if OPTIONAL[name] then return nil end
    if not LAZY[name] then
      local known = fields.names(LAZY)
      table.move(fields.names(self), 1, #fields.names(self), #known + 1, known)
      error(fields.unknown("field", name, known), 2)
    end
    self[name] = LAZY[name](self)
    return self[name]
  end,
}

---@param known table with at least `trace`, `index`, `thread` and `spans`
---@return Subject
function subject.new(known)
  return setmetatable(known, metatable)
end

subject.STATE_TOTALS = [[held = sum(state == 'running' and dur or 0),
  ready = sum(state == 'ready' and dur or 0), waiting = sum(state == 'waiting' and dur or 0)]]

subject.INTERRUPT_TOTAL = "interrupt = sum(nested and 0 or dur)"

---The thread that ended some of a subject's waits, over those waits.
---@param waiter Subject
---@param waker Row
---@return Subject
function subject.of_waker(waiter, waker)
  local spans = waiter.states:where("state == 'waiting' and waker == $waker", { waker = waker })
  local self = subject.new {
    trace = waiter.trace,
    index = waiter.index,
    thread = waker,
    waiter = waiter,
    spans = spans,
    dur = spans:value "sum(dur)",
  }
  local held, ready, waiting = self.states:value(subject.STATE_TOTALS)
  if self.trace:has "interrupts" then
    self.interrupt = math.min(self.interruptions:value(subject.INTERRUPT_TOTAL), held)
  end
  self.running, self.ready, self.waiting = held - (self.interrupt or 0), ready, waiting
  self.unknown = math.max(self.dur - held - ready - waiting, 0)
  return self
end

subject.TOTALS = { "dur", "running", "ready", "waiting", "interrupt", "gpu_busy" }

---@param self Subject
---@param usual table<string, number?>
---@return Totals
function subject.excess(self, usual)
  local excess = {}
  for _, name in ipairs(subject.TOTALS) do
    excess[name] = self[name] and math.floor(self[name] - (usual[name] or 0))
  end
  return excess
end

return subject
