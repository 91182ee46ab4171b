-- When a difference counts as real. `ab`, baselines, `compare`, `stat` and a run's check for drift
-- all decide it here.

local stats = require "benchlab.core.stats"

local significance = {}

---The accepted chance of a false alarm, unless --alpha gives another.
significance.ALPHA = 0.01

---@param p number? nil when there were too few samples to test
---@param alpha number?
---@return boolean
function significance.holds(p, alpha)
  return p ~= nil and p < (alpha or significance.ALPHA)
end

---The U test is exact up to this many pairs of samples, and the normal approximation beyond.
local MOST_EXACT_PAIRS = 625

---The Mann-Whitney U test, for samples that were not taken in pairs.
---@param old number[]
---@param new number[]
---@param most_exact integer? exact up to this many samples a side instead, to match another tool
---@return number p
function significance.u_test(old, new, most_exact)
  local is_exact = #old * #new <= MOST_EXACT_PAIRS
  if most_exact then is_exact = math.max(#old, #new) <= most_exact end
  return stats.u_test(old, new, is_exact)
end

---@param a integer samples on one side
---@param b integer and on the other
---@param alpha number
---@return boolean can whether the U test holds if each of one side lies below each of the other
function significance.can_hold(a, b, alpha)
  local p, most = 2, math.max(a, b)
  for i = 1, a + b - most do
    p = p * i / (most + i)
  end
  return significance.holds(p, alpha)
end

---@param alpha number
---@return integer samples a side, below which the U test cannot hold
function significance.samples_needed(alpha)
  local n = 1
  while not significance.can_hold(n, n, alpha) do
    n = n + 1
  end
  return n
end

---@param alpha number
---@return integer pairs below which the signed-rank test cannot hold
function significance.pairs_needed(alpha)
  return math.floor(math.log(2 / alpha, 2)) + 1
end

return significance
