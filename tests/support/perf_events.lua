-- Events for the writer that tests.support.recordings hands to a test.

local recordings = require "tests.support.recordings"

local at, KERNEL = recordings.at, recordings.KERNEL

-- The kernel's states of a thread that is switched out.
local events = { SLEEPING = 1, UNINTERRUPTIBLE = 2, DEAD = 0x10, PREEMPTED = 0x100 }

function events.switch(w, us, cpu, old, new, state, stack)
  w:sample("sched:sched_switch", at(us, old, cpu), {
    prev_pid = old,
    prev_comm = "t" .. old,
    prev_prio = 120,
    prev_state = state or 0,
    next_pid = new,
    next_prio = 49,
    stack = stack,
  })
end

function events.request(w, us, step, tid, sector, rwbs)
  local values = { dev = 8, sector = sector, nr_sector = 16, rwbs = rwbs or "RA" }
  w:sample("block:block_rq_" .. step, at(us, tid, 0), values)
end

-- One of each kind. CPU 1's events come first, as perf writes one CPU's after another's.
function events.everything(w)
  w:name({ ts = 0, pid = 40 }, "Gäme")
  w:map({ ts = 0, pid = 40 }, 0x401000, 0x1000, "/games/Game", { offset = 0x1000 })
  w:map(
    { ts = 0, pid = 40 },
    0x900000,
    0x8000,
    "/games/data.pak",
    { is_data = true, offset = 8192 }
  )
  w:task(at(10, 44, 1), at(10, 40, 1))
  w:name(at(20, 44, 1), "Render")
  events.switch(w, 1000, 1, 0, 44)
  w:sample("cpu-clock", at(2000, 44, 1), { ip = 0x401010, stack = { 0x401010, 0x401020 } })
  w:sample("page-faults", at(3000, 44, 1), { address = 0x901008 })
  events.request(w, 3100, "insert", 44, 100)
  events.switch(
    w,
    4000,
    1,
    44,
    0,
    events.UNINTERRUPTIBLE,
    { KERNEL + 0x110, KERNEL + 0x310, KERNEL + 0x410, 0x401030 }
  )
  events.switch(w, 5200, 1, 0, 44)
  w:sample("major-faults", at(5300, 44, 1), { address = 0x901008 })
  events.switch(w, 6000, 1, 44, 0, events.DEAD)

  events.request(w, 3200, "issue", 70, 100)
  w:sample("irq:softirq_entry", at(4900, 0, 0), { vec = 4 })
  w:sample("irq:irq_handler_entry", at(4910, 0, 0), { irq = 36, name = "nvme0q1" })
  w:sample("irq:irq_handler_exit", at(4914, 0, 0), { irq = 36 })
  events.request(w, 4950, "complete", 0, 100)
  w:sample("sched:sched_waking", at(5000, 0, 0), { pid = 44, common_flags = 0x10 })
  w:sample("irq:softirq_exit", at(5100, 0, 0), { vec = 4 })
end

-- Some megabytes, so that records lie across the ends of the pieces that workers take.
function events.busy(w)
  for round = 0, 39 do
    for cpu = 0, 1 do
      local a, b = 40 + cpu, 50 + cpu
      for i = round * 200, round * 200 + 199, 2 do
        local stack = {}
        for depth = 1, i % 1000 == 0 and 900 or i % 7 do
          stack[depth] = 0x400000 + depth + i % 5
        end
        events.switch(w, 10 * i + 1, cpu, a, b, events.SLEEPING, stack)
        w:sample("sched:sched_waking", at(10 * i + 5, b, cpu), { pid = a })
        events.switch(w, 10 * i + 11, cpu, b, a, events.PREEMPTED)
      end
    end
  end
end

return events
