-- When a comparison has had enough launches.
--
-- Testing after every launch and stopping at the first success would multiply the false alarms. So
-- the moments to look are fixed beforehand, and alpha is shared out among them, as it is among the
-- cases of the suite (Bonferroni's correction). The chance of any false alarm stays below alpha.

local estimate = require "benchlab.bench.compare.estimate"
local significance = require "benchlab.bench.results.significance"
local verdict = require "benchlab.bench.compare.verdict"

local sequential = {}

local MOST_LAUNCHES, GROWTH, MOST_LOOKS = 500, 1.5, 10

---@param alpha number
---@return integer launches with which a test can reach it, with room to spare
function sequential.least_launches(alpha)
  return significance.pairs_needed(alpha) + 2
end

---@class SequentialTest
---@field private rules PairedRules
---@field private is_look table<integer, boolean> by the number of launches
---@field private shares integer into which alpha is divided
---@field least integer launches
---@field private most integer
local Test = {}
Test.__index = Test

---@param launches LaunchFigures[]
---@param is_late boolean whether there is no time for another launch
---@return Estimate? estimate once there have been enough, with p corrected
---@return Verdict? verdict
function Test:look(launches, is_late)
  local rules, count = self.rules, #launches
  local is_last = count >= self.most or is_late and count >= self.least
  if not is_last and not self.is_look[count] then return nil end
  local found = estimate.of(launches, rules.alpha, rules.metric)
  found.p = math.min(1, found.p * self.shares)
  local word = verdict.paired(found, rules.threshold, rules.alpha)
  -- A change that may well lie within the threshold is worth a closer look.
  local nearest = math.min(math.abs(found.low or math.huge), math.abs(found.high or math.huge))
  local is_clear = word == "unchanged" or word ~= "inconclusive" and nearest > rules.threshold / 2
  if is_last or is_clear then return found, word end
  return nil
end

---@param rules PairedRules
---@param affordable number the launches that the time limit seems to allow
---@return SequentialTest
function sequential.test(rules, affordable)
  local alpha, is_look, looks = rules.alpha / rules.cases, {}, 1
  local count = significance.pairs_needed(alpha / MOST_LOOKS) + 1
  while not rules.launches and count * GROWTH < math.min(affordable, MOST_LAUNCHES) do
    is_look[count], looks, count = true, looks + 1, math.ceil(count * GROWTH)
  end
  return setmetatable({
    rules = rules,
    is_look = is_look,
    shares = looks * rules.cases,
    least = rules.launches or sequential.least_launches(alpha / looks),
    most = rules.launches or MOST_LAUNCHES,
  }, Test)
end

return sequential
