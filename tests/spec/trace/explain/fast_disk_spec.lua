local cli = require "tests.support.cli"
local events = require "tests.support.perf_events"
local recordings = require "tests.support.recordings"

local at = recordings.at

describe("the rules, on a fast disk,", function()
  -- The cause of a frame that is 10 ms late, by 100 requests for which `spend` accounts.
  local function cause_of(spend)
    local presents = {}
    for i = 0, 20 do
      local us = 1000 + 5000 * i + (i > 10 and 10000 or 0)
      presents[i + 1] = { us, us + 1, 1, 40, 1 }
    end
    local folder = recordings.folder(function(w)
      events.switch(w, 1, 0, 0, 40)
      for i = 0, 99 do
        spend(w, 52000 + 100 * i, i)
      end
      events.switch(w, 120000, 0, 40, 0, events.DEAD)
    end, {}, { ["presents.log"] = recordings.presents(presents) })
    return cli.json({ "trace", "analyze", folder }).explain[1].cause
  end

  it("count a fault's running time, but not its wait for a CPU", function()
    local function faults(ready_us)
      return function(w, us)
        w:sample("page-faults", at(us, 40, 0))
        events.switch(w, us + 1, 0, 40, 50, events.PREEMPTED)
        events.switch(w, us + 1 + ready_us, 0, 50, 40, events.SLEEPING)
        w:sample("major-faults", at(us + 99, 40, 0))
      end
    end
    assert.same({ "hard_faults", "contention" }, { cause_of(faults(47)), cause_of(faults(51)) })
  end)

  it("count the handing over of reads, but no more than the waits for them", function()
    local function reads(wait_us)
      return function(w, us, sector)
        events.request(w, us, "issue", 40, sector)
        events.switch(w, us + 90 - wait_us, 0, 40, 0, events.UNINTERRUPTIBLE)
        events.request(w, us + 90, "complete", 0, sector)
        events.switch(w, us + 90, 0, 0, 40)
      end
    end
    assert.same({ "disk_io", "cpu_bound" }, { cause_of(reads(26)), cause_of(reads(24)) })
  end)
end)
