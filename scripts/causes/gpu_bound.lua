local bl = require "benchlab"
local rules = require "benchlab.rules"

local time = bl.units.time

rules.cause "gpu_bound" {
  about = "the GPU had more to do",
  needs = { "gpu" },
  limits = { share = 0.1, busy = 0.5 }, -- `busy` is of the frame, less a missed refresh
  hint = "Lower the resolution or the graphics settings.",
  test = function(frame, limit)
    local more, is_sleep = frame.excess.gpu_busy, rules.matcher "sleep_reasons"
    local length = math.min(frame.dur - frame.excess.dur + frame.excess.own, frame.dur)
    if not more or frame.gpu_busy < limit.busy * length then return end
    local claim = frame:claim(limit.share, function(part)
      local is_wait = part.state == "waiting" and not is_sleep(part.reason)
        or part.state == "unknown"
      local amount = is_wait and math.min(part.left, more) or 0
      more = more - amount
      return amount
    end)
    if not claim then return end
    return {
      says = ("the GPU was busy for %s, %s more than usual"):format(
        time(frame.gpu_busy),
        time(frame.excess.gpu_busy)
      ),
      evidence = {
        {
          gpu_busy = time(frame.gpu_busy),
          of_the_frame = bl.units.percent(frame.gpu_busy / frame.dur),
        },
      },
    }
  end,
}
