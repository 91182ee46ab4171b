-- From a change to a verdict, and from verdicts to a comparison's report.

local json = require "benchlab.json"

local verdict = {}

---@alias Verdict "regressed"|"improved"|"unchanged"|"inconclusive"

---@class Compared: Change
---@field name string
---@field old_ns number?
---@field new_ns number?
---@field old number of the metric
---@field new number
---@field verdict Verdict
---@field warnings string[]
---@field settle_ns number? about how long a run would need to be to reach a verdict
---@field launches integer?
---@field changes number[]?
---@field old_samples number[]?
---@field new_samples number[]?

---@class BenchComparison
---@field method "paired"|"independent"
---@field old string what was compared
---@field new string
---@field metric string
---@field threshold number
---@field alpha number
---@field seed integer?
---@field results Compared[]
---@field only_old string[]
---@field only_new string[]
---@field failures { name: string, error: string }[]
---@field warnings string[]
---@field interrupted boolean?

---@param method "paired"|"independent"
---@param labels string[] of the old side and the new
---@param rules { metric: string, threshold: number, alpha: number }
---@return BenchComparison comparison with nothing in it yet
function verdict.comparison(method, labels, rules)
  return {
    method = method,
    old = labels[1],
    new = labels[2],
    metric = rules.metric,
    threshold = rules.threshold,
    alpha = rules.alpha,
    results = {},
    only_old = {},
    only_new = {},
    failures = {},
    warnings = {},
  }
end

---@param change Change
---@param threshold number
---@param alpha number
---@param higher_is_better boolean?
---@return Verdict? verdict when the change is both significant and beyond the threshold
function verdict.proven(change, threshold, alpha, higher_is_better)
  if not change.p or change.p >= alpha or math.abs(change.change or math.huge) <= threshold then
    return nil
  end
  return change.rising ~= (higher_is_better or false) and "regressed" or "improved"
end

---An interval narrows with the square root of the time. It must come to exclude 0 if the estimate
---is beyond the threshold, and to lie within the threshold if not.
---@param change Change
---@param threshold number
---@param spent_ns number
---@return number?
local function time_to_settle(change, threshold, spent_ns)
  if not change.low or not change.high or not change.change then return nil end
  local size, reach = math.abs(change.change), (change.high - change.low) / 2
  local room = size > threshold and size or math.max(threshold - size, threshold / 4)
  return room > 0 and spent_ns * math.max(2, (reach / room) ^ 2) or nil
end

---@param name string
---@param found Estimate at the level alpha / cases
---@param rules { threshold: number, alpha: number, cases: integer, spent_ns: number }
---@return Compared
function verdict.paired(name, found, rules)
  local result = found --[[@as Compared]]
  local threshold = rules.threshold
  result.name, result.p = name, math.min(1, found.p * rules.cases)
  local is_within = found.low and found.high and found.low >= -threshold and found.high <= threshold
  result.verdict = verdict.proven(result, threshold, rules.alpha)
    or is_within and not found.stalls and "unchanged"
    or "inconclusive"
  if result.verdict == "inconclusive" then
    result.settle_ns = time_to_settle(result, threshold, rules.spent_ns)
  end
  return result
end

local RESULT =
  { "name", "old_ns", "new_ns", "change", "low", "high", "p", "verdict", "old", "new", "warnings" }
local EXTRA = { "settle_ns", "launches", "changes", "mean_change", "stalls" }
local COMPARISON = { "format", "version", "method", "old", "new", "metric", "threshold", "alpha" }

---@param comparison BenchComparison
---@return string
function verdict.json(comparison)
  local document = json.object({ format = "benchlab-comparison", version = 1 }, COMPARISON)
  for key, value in pairs(comparison) do
    document[key] = value
  end
  document.results = {}
  for i, result in ipairs(comparison.results) do
    document.results[i] = json.object({}, RESULT)
    for _, members in ipairs { RESULT, EXTRA } do
      for _, key in ipairs(members) do
        document.results[i][key] = result[key]
      end
    end
  end
  return json.encode(document)
end

---@param comparison BenchComparison
---@return integer status
function verdict.status(comparison)
  if comparison.failures[1] or comparison.interrupted then return 2 end
  for _, result in ipairs(comparison.results) do
    if result.verdict == "regressed" then return 1 end
  end
  return 0
end

return verdict
