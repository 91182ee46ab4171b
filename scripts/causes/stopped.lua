local bl = require "benchlab"
local rules = require "benchlab.rules"

local time = bl.units.time

---@param claim Claim
---@return Table
local function by_state(claim)
  return claim.thread.states:group("state, reason", "time = sum(dur)"):sort "-time":take(3)
end

local STOPPED_BY = {
  signal = {
    "stopped by a signal",
    "Find what sends it SIGSTOP or SIGTSTP, such as a CPU limiter.",
  },
  debugger = { "held by a debugger", "Detach the debugger, tracer or sampling profiler." },
  cgroup = { "frozen or throttled by its cgroup", "Look at its CPU quota, and at what freezes it." },
}

rules.cause "stopped" {
  about = "the game was stopped by a signal, a debugger or its cgroup",
  needs = { "states" },
  limits = { share = 0.1 },
  test = function(frame, limit)
    local stop_reason, is_sleep = rules.matcher "stop_reasons", rules.matcher "sleep_reasons"
    local function stopped_by(part)
      -- The old freezer leaves a sleeper as it is. Its only mark is a longer sleep that another
      -- process ends, which a signal can leave too.
      local is_thawed = frame.trace.words.system == "linux"
        and is_sleep(part.reason)
        and part.waker
        and part.waker.process ~= part.thread.process
      return stop_reason(part.reason) or (part.throttled or is_thawed) and "cgroup"
    end
    local claim = frame:claim(limit.share, stopped_by)
    if not claim then return end
    local culprit = claim:most(stopped_by)
    local how, hint = table.unpack(STOPPED_BY[culprit] or { "stopped by " .. culprit })
    local waker = claim:most "waker"
    if is_sleep(claim:most "reason") then
      how, hint =
        "in one sleep, most likely frozen by its cgroup,", hint .. " A signal can end a sleep too."
    end
    return {
      culprit = culprit,
      hint = hint,
      says = ("%s was %s for %s%s"):format(
        claim.who,
        how,
        time(claim.time),
        waker and (", until %s let it go on"):format(waker.process.name or waker) or ""
      ),
      evidence = function()
        return by_state(claim)
      end,
    }
  end,
}
