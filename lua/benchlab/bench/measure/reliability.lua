-- How far a result can be trusted: a grade, and the reasons for it.

local significance = require "benchlab.bench.results.significance"
local stats = require "benchlab.core.stats"
local units = require "benchlab.format.units"

local reliability = {}

---Each pair is where a reason makes a result fair, and where poor.
local SPREAD, DRIFT, PREEMPTED = { 0.05, 0.15 }, { 0.03, 0.10 }, { 0.02, 0.10 }
local MODES_APART = { 0.03, 0.15 }
local LEAST_SAMPLES = 10

---@class ReliabilityEvidence
---@field samples_ns number[] in time order
---@field batch integer
---@field kind HookKind
---@field overhead_ns number?
---@field preempted number?
---@field suspensions number?
---@field has_reset boolean?
---@field environment Environment

---Returns how bad it is (nil or 0 for not at all, 1 fair, 2 poor) and why.
---@alias ReliabilityCheck fun(evidence: ReliabilityEvidence, of: SampleSummary): integer?, string?

---@param amount number
---@param limits number[]
---@return integer
local function level(amount, limits)
  return amount > limits[2] and 2 or amount > limits[1] and 1 or 0
end

---@type ReliabilityCheck
local function spread(_, summary)
  if summary.n < 3 then return 2, "so few samples show no spread" end
  local share = summary.iqr / summary.median
  return level(share, SPREAD),
    ("the middle half of the samples spans %s"):format(units.percent(share))
end

---@type ReliabilityCheck
local function drift(evidence)
  local samples = evidence.samples_ns
  local third = #samples // 3
  if third < 5 then return nil end
  local first = table.move(samples, 1, third, 1, {})
  local last = table.move(samples, #samples - third + 1, #samples, 1, {})
  if not significance.holds(significance.u_test(first, last)) then return nil end
  local change = stats.median(last) / stats.median(first) - 1
  return level(math.abs(change), DRIFT),
    ("the last third of the samples is %s %s than the first"):format(
      units.percent(math.abs(change)),
      change > 0 and "slower" or "faster"
    )
end

---Looks for a gap, with at least a fifth of the samples on each side, that is wider than the
---middle halves of both sides together.
---@type ReliabilityCheck
local function two_modes(evidence)
  local sorted = table.move(evidence.samples_ns, 1, #evidence.samples_ns, 1, {})
  if #sorted < 2 * LEAST_SAMPLES then return nil end
  table.sort(sorted)
  local split, gap = 0, -1
  for i = #sorted // 5, #sorted - #sorted // 5 do
    if sorted[i + 1] - sorted[i] > gap then
      split, gap = i, sorted[i + 1] - sorted[i]
    end
  end
  local low = stats.summary(table.move(sorted, 1, split, 1, {}))
  local high = stats.summary(table.move(sorted, split + 1, #sorted, 1, {}))
  if gap <= low.iqr + high.iqr then return nil end
  return level(high.median / low.median - 1, MODES_APART),
    ("the samples fall in two groups, near %s and %s"):format(
      units.time(low.median),
      units.time(high.median)
    )
end

---@type ReliabilityCheck
local function preempted(evidence)
  local share = evidence.preempted or 0
  return level(share, PREEMPTED),
    ("other work had the CPU for %s of the time"):format(units.percent(share))
end

---A native loop takes one cycle a turn at best, but twice that at a badly aligned address.
---@type ReliabilityCheck
local function cheap(evidence, summary)
  local empty = evidence.kind ~= "command" and evidence.overhead_ns
  if not empty or summary.min > empty * (evidence.kind == "lua" and 1.1 or 1.5) then return nil end
  return 2,
    ("it costs no more than an empty loop (%s): was the work optimised away?%s"):format(
      units.time(empty),
      evidence.kind == "native" and " Use BL_KEEP, and loop c->n times" or ""
    )
end

---@type ReliabilityCheck
local function too_short(evidence, summary)
  local environment = evidence.environment
  local blur = math.max(environment.timer_overhead_ns, environment.timer_resolution_ns)
  local timed = summary.median * (evidence.has_reset and 1 or evidence.batch)
  if timed >= 100 * blur or (summary.median < 0.01 and not evidence.has_reset) then return nil end
  return timed < 10 * blur and 2 or 1,
    ("%s is too short for the clock, which is good to %s; %s"):format(
      units.time(timed),
      units.time(blur),
      evidence.has_reset and "with `reset`, each operation is timed alone, so give it more to do"
        or "lengthen the sample time"
    )
end

---Part of each reading of the clock around a suspension falls inside the measured time.
---@type ReliabilityCheck
local function suspending(evidence, summary)
  local each = evidence.environment.timer_overhead_ns + 2 * (evidence.overhead_ns or 0)
  local cost = (evidence.suspensions or 0) * each
  return cost > summary.median / 10 and 1 or 0,
    ("suspending costs about %s an operation, over a tenth of what is measured"):format(
      units.time(cost)
    )
end

---@type ReliabilityCheck
local function scaling(evidence)
  local governor = evidence.environment.governor
  return governor and governor ~= "performance" and 1 or 0,
    ("the CPU's frequency is scaled (governor '%s'); choose 'performance'"):format(governor)
end

---`noise` marks the reasons that any busy machine gives, which a table shows by name alone.
---@type { name: string, check: ReliabilityCheck, noise: boolean? }[]
reliability.REASONS = {
  { name = "empty", check = cheap },
  { name = "clock", check = too_short },
  { name = "suspending", check = suspending },
  { name = "spread", check = spread, noise = true },
  { name = "drift", check = drift, noise = true },
  { name = "modes", check = two_modes, noise = true },
  { name = "preempted", check = preempted, noise = true },
  { name = "scaling", check = scaling, noise = true },
}

---@param name string? of a reason
---@return boolean
function reliability.is_noise(name)
  for _, reason in ipairs(reliability.REASONS) do
    if reason.name == name then return reason.noise == true end
  end
  return false
end

local GRADES = { [0] = "good", "fair", "poor" }

---@class Reliability
---@field grade "good"|"fair"|"poor"
---@field reasons { name: string, says: string }[]

---@param evidence ReliabilityEvidence
---@return Reliability
function reliability.grade(evidence)
  local summary, worst, reasons = stats.summary(evidence.samples_ns), 0, {}
  for _, reason in ipairs(reliability.REASONS) do
    local badness, says = reason.check(evidence, summary)
    if (badness or 0) > 0 then
      worst, reasons[#reasons + 1] = math.max(worst, badness), { name = reason.name, says = says }
    end
  end
  return { grade = GRADES[worst], reasons = reasons }
end

return reliability
