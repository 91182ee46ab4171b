-- A simulated Linux game, whose threads do what a test tells them to, one thing after another.
-- Times are microseconds.

local cli = require "tests.support.cli"
local json = require "benchlab.format.json"
local luassert = require "luassert"
local recordings = require "tests.support.recordings"

local linux_game = {}

local at, KERNEL = recordings.at, recordings.KERNEL
local STATES = { ready = 0, sleeping = 1, disk = 2, stopped = 4, traced = 8 }
local DEVICE, TIME_SLICE, IN_INTERRUPT = 8 << 20, 2000, 0x08

-- The kernel's functions, and the one that shows each reason for a wait.
local FUNCTIONS = [[_text do_nanosleep futex_wait do_select pipe_read io_schedule do_freezer_trap
  asm_exc_page_fault clear_page ext4_file_read_iter perf_swevent_event copy_to_user _etext]]
local WAITS_IN = {
  sleep = "do_nanosleep",
  futex = "futex_wait",
  poll = "do_select",
  pipe = "pipe_read",
  disk = "io_schedule",
  frozen = "do_freezer_trap",
}

local ADDRESS_OF, KALLSYMS = {}, ""
for name in FUNCTIONS:gmatch "%S+" do
  local start = KERNEL + 0x100 * select(2, KALLSYMS:gsub("\n", ""))
  ADDRESS_OF[name], KALLSYMS = start + 0x10, KALLSYMS .. ("%x T %s\n"):format(start, name)
end

local Game = {}
Game.__index = Game

-- A thread's process is its id rounded down to a ten. It begins waiting, in the program `name`.
function Game:thread(tid, name, cpu)
  local thread = { tid = tid, pid = tid - tid % 10, cpu = cpu, code = { name } }
  self.writer:name({ ts = 0, pid = thread.pid, tid = tid }, name)
  return thread
end

-- A kernel function, or an address in a module that is mapped at first use.
function Game:address(thread, place)
  if ADDRESS_OF[place] or math.type(place) then return ADDRESS_OF[place] or place end
  local key = thread.pid .. place
  if not self.bases[key] then
    self.bases[key], self.next_base = self.next_base, self.next_base + 0x100000
    self.writer:map({ ts = 0, pid = thread.pid }, self.bases[key], 0x10000, "/lib/" .. place)
  end
  self.turn = thread.is_spinning and 0 or (self.turn + 1) % 400
  return self.bases[key] + 0x100 + 64 * self.turn
end

-- Lets time pass, and samples whatever is running.
function Game:pass(time)
  for now = self.now // 1000 * 1000 + 1000, self.now + time, 1000 do
    for cpu = 0, 3 do
      local thread, stack = self.running[cpu], {}
      for i, place in ipairs(thread and thread.code or {}) do
        stack[i] = self:address(thread, place)
      end
      if stack[1] then
        self.writer:sample("cpu-clock", at(now, thread.tid, cpu), { ip = stack[1], stack = stack })
      end
    end
  end
  self.now = self.now + time
end

-- The CPU goes to a thread; else to the steady load, if it has one; else it is idle.
function Game:switch(cpu, new, reason)
  local old = self.running[cpu]
  new = new or cpu == 0 and self.load or nil
  local state = not reason and "ready" or STATES[reason] and reason or "sleeping"
  local origin = at(self.now, old and old.tid or 0, cpu)
  if self.is_unprivileged then
    if old then self.writer:side(14, 1 << 13 | (reason and 0 or 1 << 14), "", origin) end
    if new then self.writer:side(14, 0, "", at(self.now, new.tid, cpu)) end
  else
    self.writer:sample("sched:sched_switch", origin, {
      prev_pid = origin.tid,
      prev_prio = 120,
      prev_state = STATES[state],
      next_pid = new and new.tid or 0,
      next_prio = 120,
      stack = WAITS_IN[reason] and { ADDRESS_OF[WAITS_IN[reason]], ADDRESS_OF.copy_to_user },
    })
  end
  self.running[cpu] = new
  self:pass(2)
end

-- By another thread, or else by a timer.
function Game:make_ready(thread, waker)
  if not self.is_unprivileged then
    local origin = waker and at(self.now, waker.tid, waker.cpu) or at(self.now, 0, thread.cpu)
    local flags = waker and 0 or IN_INTERRUPT
    self.writer:sample("sched:sched_waking", origin, { pid = thread.tid, common_flags = flags })
  end
  self:pass(2)
end

function Game:wake(thread, waker)
  self:make_ready(thread, waker)
  if thread.cpu == 0 and self.load then self:pass(self.wake_delay or 0) end
  self:switch(thread.cpu, thread)
end

function Game:block(thread, reason)
  self:switch(thread.cpu, nil, reason)
end

function Game:wait(thread, reason, time, waker)
  self:block(thread, reason)
  self:pass(time)
  self:wake(thread, waker)
end

-- Runs in a stack of modules and kernel functions, innermost first. A load gets as much again.
function Game:run(thread, time, ...)
  local usual = thread.code
  thread.code = ... and { ... } or usual
  local slice = thread.cpu == 0 and self.load and TIME_SLICE or time
  for done = 0, time - 1, slice do
    self:pass(math.min(slice, time - done))
    if thread.cpu == 0 and self.load then
      self:preempt(thread, self.load, math.min(slice, time - done))
    end
  end
  thread.code = usual
end

-- Without a preemptor, its CPU is left idle.
function Game:preempt(thread, preemptor, time)
  if preemptor and preemptor ~= self.load then self:make_ready(preemptor) end
  self:switch(thread.cpu, preemptor)
  self:pass(time)
  self:switch(thread.cpu, thread, preemptor and preemptor ~= self.load and "sleep" or nil)
end

-- One thread waits while another does something.
function Game:hand_over(thread, helper, work)
  self:make_ready(helper, thread)
  self:block(thread, "futex")
  self:switch(helper.cpu, helper)
  work()
  self:make_ready(thread, helper)
  self:block(helper, "futex")
  self:switch(thread.cpu, thread)
end

-- A request to the disk, for a file with this inode, and the wait for it.
function Game:transfer(thread, kind, inode, time)
  local origin = at(self.now, thread.tid, thread.cpu)
  local event = kind == "R" and "filemap:mm_filemap_add_to_page_cache"
    or "ext4:ext4_sync_file_enter"
  if inode then
    self.writer:sample(event, origin, { s_dev = DEVICE, i_ino = inode, dev = DEVICE, ino = inode })
  end
  self:pass(1)
  local request = { dev = DEVICE, sector = self.now, nr_sector = 8, rwbs = kind }
  self.writer:sample("block:block_rq_issue", at(self.now, thread.tid, thread.cpu), request)
  self:block(thread, "disk")
  self:pass(time)
  self.writer:sample("block:block_rq_complete", at(self.now, 0, 3), request)
  self:wake(thread)
end

function Game:present(thread)
  table.insert(self.presents, { self.now, self.now + 1, 1, (thread or self.render).tid, 2 })
  self:pass(2)
end

-- Sixty frames, of which the middle one has a stall. An ordinary frame is 6 ms of work by default.
function Game:play(stall, ordinary)
  for number = 1, 60 do
    self:present()
    if number == 30 and stall then stall() end
    if ordinary then
      ordinary(number)
    else
      self:run(self.render, 6000)
    end
  end
  self:present()
end

-- A process that wants CPU 0 from now on, all the time.
function Game:add_load()
  self.load = self:thread(90, "load", 0)
  self:make_ready(self.load)
end

-- Returns the folder of a capture in which `script(game)` happens. The render thread is on CPU 0.
-- `game.context` can be given what the recorder would have noted.
function linux_game.record(script, options)
  local self =
    { now = 10, running = {}, presents = {}, bases = {}, next_base = 0x10000000, turn = 0 }
  self.is_unprivileged = options and options.is_unprivileged
  local events = self.is_unprivileged and { "cpu-clock", "dummy" }
    or {
      "filemap:mm_filemap_add_to_page_cache",
      "ext4:ext4_sync_file_enter",
      table.unpack(recordings.EVENTS),
    }
  local beside = { kallsyms = KALLSYMS }
  return recordings.folder(function(writer)
    setmetatable(self, Game).writer = writer
    self.render = self:thread(40, "game", 0)
    self:switch(0, self.render)
    script(self)
    for cpu = 0, 3 do
      self:switch(cpu, nil, "sleep")
    end
    beside["presents.log"] = recordings.presents(self.presents)
    beside["context.json"] = self.context and json.encode(self.context)
  end, { events = events, cpus = 4, follows = self.is_unprivileged and 40 or nil }, beside)
end

function linux_game.report(script, options)
  return cli.json { "trace", "analyze", linux_game.record(script, options) }
end

-- The explanation of the one hitch, with nil for null.
function linux_game.explain(script, options)
  local explained = linux_game.report(script, options).explain
  assert(#explained == 1, ("there are %d hitches"):format(#explained))
  for name, value in pairs(explained[1]) do
    explained[1][name] = type(value) ~= "userdata" and value or nil
  end
  return explained[1]
end

-- The explanation of one stall, which is given the game and its render thread.
function linux_game.explain_stall(stall, options)
  return linux_game.explain(function(g)
    if options and options.has_load then g:add_load() end
    g:play(function()
      stall(g, g.render)
    end)
  end, options)
end

function linux_game.assert_cause(cause, culprit, found)
  luassert.same({ cause, culprit }, { found.cause, found.culprit }, found.says)
end

return linux_game
