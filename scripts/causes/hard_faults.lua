local bl = require "benchlab"
local rules = require "benchlab.rules"

local time = bl.units.time

rules.cause "hard_faults" {
  about = "a thread waited for memory to be read from disk",
  needs = { "faults" },
  limits = { share = 0.1 },
  hint = {
    windows = "More memory or fewer programs, if this is the page file; else load the data ahead of time.",
    linux = "More memory or fewer programs, if this is swap; else load the data ahead of time.",
  },
  test = function(frame, limit)
    local is_fault = rules.matcher "fault_reasons"
    local claim = frame:claim(limit.share, function(part)
      return part.in_fault or is_fault(part.reason)
    end)
    if not claim then return end
    local files = function()
      return claim.thread.faults
        :group("file", "faults = count(), bytes = sum(bytes), time = sum(dur)")
        :sort "-time, -faults"
        :take(3)
    end
    local name = rules.file_name(claim:most "file" or (files()[1] or {}).file)
    local says = "%s waited %s for hard faults in %s"
    return {
      culprit = name,
      says = says:format(claim.who, time(claim.time), name or "an unnamed file"),
      evidence = files,
    }
  end,
}
