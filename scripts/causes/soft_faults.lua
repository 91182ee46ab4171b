local bl = require "benchlab"
local rules = require "benchlab.rules"

local time = bl.units.time

rules.cause "soft_faults" {
  about = "a thread touched fresh memory, which the kernel had to find and clear",
  needs = { "samples" },
  limits = { share = 0.1 },
  hint = "Allocate and touch that memory ahead of time, or keep it in a pool.",
  test = function(frame, limit)
    -- The C library's memset and memcpy are slow on a page that is new, even after its fault.
    local faulting, is_library = {}, rules.matcher "wait_code"
    for _, part in ipairs(frame.parts) do
      if part.activity == "fault" and is_library(part.caller) then
        faulting[part.caller] = (faulting[part.caller] or 0) + part.left
      end
    end
    local claim = frame:claim(limit.share, function(part)
      return part.activity == "fault" and part.unusual or faulting[part.module]
    end)
    if not claim then return end
    local module = claim:clear_leader "caller"
    local says = "%s spent about %s in page faults%s, as on first touching fresh memory"
    return {
      culprit = module,
      says = says:format(claim.who, time(claim.time), module and " of " .. module or ""),
      evidence = function()
        return claim.thread.work
          :where "activity == 'fault'"
          :group("module = caller", "samples = count()")
          :sort "-samples"
          :take(3)
      end,
    }
  end,
}
