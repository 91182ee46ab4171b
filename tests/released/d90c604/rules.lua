-- Every function of `benchlab.rules`, and all that a rule is given.

local rules = require "benchlab.rules"
local units = require "benchlab.units"

rules.change "drivers" { limits = { share = 0.10 }, before = "contention" }
rules.remove "gpu_bound"
rules.extend { compilers = { "my_compiler*.dll" } }
rules.set { neighbours = 10 }
rules.define { archives = { "*.PAK" } }

local function has(subject, names)
  for name in names:gmatch "%S+" do
    assert(subject[name] ~= nil, "there is no " .. name)
  end
end

local THREAD = [[thread running ready waiting interrupt unknown excess trace states samples faults
  disk interrupts interruptions delays holders waits]]

rules.add "streaming" {
  about = "a thread that the frame waited for read an archive",
  before = "hard_faults",
  needs = { "faults", "states" },
  limits = { share = 0.3 },
  hint = "Load it earlier.",
  test = function(frame, limit)
    has(frame, "ts dur gpu_busy typical chain " .. THREAD)
    has(frame.excess, "dur own running ready waiting interrupt gpu_busy")
    has(frame.trace.info, "quirks")
    if frame.excess.dur < rules.get "least_excess" then return end
    for _, thread in ipairs(frame.chain) do
      has(thread, "name waiter " .. THREAD)
      has(frame.waits[1], "reason waker time excess")
      local faults = thread.faults:where("$matches(file)", { matches = rules.matcher "archives" })
      local time = faults:value "sum(dur)"
      if time > limit.share * frame.excess.own then
        return {
          at = thread,
          culprit = thread.thread.name,
          says = "it streamed for " .. units.time(time),
          evidence = faults:group("file", "faults = count()"),
        }
      end
    end
  end,
}

rules.add "anything" {
  after = "waiting",
  fallback = true,
  test = function(frame)
    return { says = "it was slow", hint = "Look closer.", evidence = { { dur = frame.dur } } }
  end,
}
