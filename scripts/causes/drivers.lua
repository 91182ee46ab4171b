local bl = require "benchlab"
local rules = require "benchlab.rules"

local time = bl.units.time

---Each driver's calls, with their time less that of the ISRs on top of them.
---@param calls Table
---@return Table
local function by_driver(calls)
  local on_top = calls
    :where "nested"
    :asof(calls:where "not nested", { as = "under", on = "cpu" })
    :group("module = under.module", "time = sum(dur)")
  return calls
    :group("module", "calls = count(), time = sum(dur), longest = max(dur)")
    :join(on_top, { as = "on_top", on = "module" })
    :select "module, calls, time = time - (on_top.time or 0), longest"
    :sort "-time"
end

rules.cause "drivers" {
  about = "interrupts took a thread's CPU",
  needs = { "interrupts", "states" },
  limits = { share = 0.1 },
  test = function(frame, limit)
    local claim = frame:claim(limit.share, function(part)
      return part.state == "interrupt"
    end)
    if not claim then return end
    -- Interrupts also keep a thread that is ready from getting the CPU.
    local drivers =
      by_driver(claim.thread[claim:most "reason" == "ready" and "delays" or "interruptions"])
    if #drivers == 0 then return end
    local driver = drivers[1].module
    local served, device = rules.matcher "frameworks"(driver), rules.matcher "devices"(driver)
    local says = "%s took %s from %s, most of it in %s"
    return {
      culprit = driver,
      says = says:format(
        frame.trace.words.interrupts,
        time(claim.time),
        claim.who:gsub(",$", ""),
        driver
      ),
      hint = served and ("%s works for other drivers: look at %s."):format(driver, served)
        or ("Update the driver of %s, or try without it."):format(device or "that device"),
      evidence = drivers:take(3),
    }
  end,
}
