-- Times whole programs in turns, and prints ratios beside their targets.

local failure = require "benchlab.system.failure"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local timing = {}

-- The median time and the greatest peak resident size of each program.
function timing.run(rounds, programs)
  local results = {}
  for round = 0, rounds do
    for i, program in ipairs(programs) do
      program.stdout = false
      local start = system.now()
      local outcome = failure.check(process.run(program))
      results[i] = results[i] or { peak = 0 }
      if round > 0 then results[i][round] = system.now() - start end
      results[i].peak = math.max(results[i].peak, outcome.peak_bytes)
      assert(outcome.status == 0, outcome.err)
    end
  end
  for _, result in ipairs(results) do
    table.sort(result)
    result.time = result[(rounds + 1) // 2]
  end
  return table.unpack(results)
end

function timing.show(what, ours, theirs, ratio, target)
  local verdict = ratio <= target and "met" or "MISSED"
  print(
    ("  %-38s %9s / %-9s = %5.2f   target %.2f  %s"):format(
      what,
      ours,
      theirs,
      ratio,
      target,
      verdict
    )
  )
end

function timing.show_times(what, ours, theirs, target)
  timing.show(what, units.time(ours.time), units.time(theirs.time), ours.time / theirs.time, target)
end

return timing
