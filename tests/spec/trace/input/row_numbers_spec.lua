-- Row numbers show when a query sorts by a reference, so they must not depend on the workers.

local benchlab = require "benchlab"
local traces = require "tests.support.traces"

local KERNEL, SAMPLES, STACKS, THREADS = 0xFFFFF80000000000, 40000, 9000, 3000

describe("row numbers", function()
  local path

  -- Enough events for several slices. No event declares the threads.
  setup(function()
    path = traces.file(function(w)
      for i = 0, SAMPLES - 1 do
        local ts, tid, address = (i + 1) * traces.US, THREADS - i % THREADS, KERNEL + i % STACKS
        w:sample(i % 2, ts, tid, address)
        w:stack(i % 2, ts, tid, w:frames { address })
      end
    end, { cpus = 2 })
  end)

  for _, workers in ipairs { 1, 2, 8 } do
    it(
      ("follow a stack's first event and a thread's id, with %d workers"):format(workers),
      function()
        local tr = assert(benchlab.open(path, { workers = workers }))
        local stacks = tr.samples:group("stack", "ts = min(ts)"):sort "stack"
        assert.equal(STACKS, #stacks)
        assert.same({ traces.US, traces.US }, { stacks:value "min(gap(ts)), max(gap(ts))" })
        local threads = tr.samples:group "thread":sort "thread"
        assert.same({ THREADS, 1 }, { threads:value "count(), min(gap(thread.tid))" })

        local expected = "thread.tid == $threads - (ts // 1us - 1) % $threads"
        assert.equal(SAMPLES, #tr.samples:where(expected, { threads = THREADS }))
        local frames = tr:unwind(tr.samples:select "stack, sampled = address")
        assert.equal(SAMPLES, #frames:where "address == sampled")
      end
    )
  end
end)
