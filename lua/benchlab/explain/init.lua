-- Says why frames were slow, by trying the rules in force on each.

local catalog = require "benchlab.trace.catalog"
local failure = require "benchlab.failure"
local fields = require "benchlab.fields"
local find_period = require "benchlab.explain.period"
local frames = require "benchlab.explain.frames"
local query = require "benchlab.query"
local rules = require "benchlab.rules"
local units = require "benchlab.units"

local explain = {}

---@class Explanation
---@field frame Frame
---@field cause string
---@field culprit string?
---@field via string[] the threads followed, as far as the culprit
---@field says string
---@field hint string?
---@field evidence Table
---@field also { cause: string, culprit: string?, says: string }[]
---@field not_checked string[]

---@class Explainer
---@field trace Trace without a window, so that a frame on the window's edge is seen whole
---@field index SubjectIndex
---@field frames Table those in the window
---@field all_frames Table
---@field rules Rule[] those that can be checked
---@field not_checked string[]
---@field warnings string[]
---@field errors string[]
---@field failed table<Rule, boolean>
local Explainer = {}
Explainer.__index = Explainer

local MATCH_FIELDS = {
  says = "string",
  evidence = "table|userdata",
  culprit = "string|number",
  hint = "string",
  at = "table",
}

local NO_EVIDENCE = query.table({}, "")

---@param rule Rule
---@param frame Frame
---@return Match?
local function test(rule, frame)
  local match = rule.test(frame, rule.limits)
  if not match then return nil end
  local problem = fields.problem(match, MATCH_FIELDS)
    or not (match.says and match.evidence) and "a match needs `says` and `evidence`"
  if problem then failure.raise("%s: %s", rule.origin, problem) end
  local evidence = match.evidence
  if not query.is_table(evidence) then
    match.evidence = query.table(next(evidence) and not evidence[1] and { evidence } or evidence)
  end
  match.culprit = match.culprit and tostring(match.culprit)
  return match
end

---A rule that raises is reported once, and still tried on other frames.
---@param rule Rule
---@param frame Frame
---@return Match?
function Explainer:try(rule, frame)
  local ok, result = xpcall(test, failure.describe, rule, frame)
  if ok then return result end
  if not self.failed[rule] then
    self.failed[rule] = true
    table.insert(self.errors, ("rule '%s' (%s) failed: %s"):format(rule.name, rule.origin, result))
  end
  return nil
end

---@param frame Frame
---@return string
local function why_unexplained(frame)
  if frame.excess.dur < rules.get "least_excess" then
    return "it took about as long as the frames around it"
  end
  if frame.running and frame.unknown > frame.excess.dur / 2 then
    return "context switches are missing for much of it"
  end
  local parts = {}
  for _, name in ipairs { "running", "ready", "waiting", "interrupt" } do
    local part = frame.excess[name] or 0
    parts[#parts + 1] = part >= frame.excess.dur / 10 and name .. " " .. units.time(part) or nil
  end
  return "no one cause accounts for enough of it"
    .. (#parts > 0 and "; beyond the usual: " .. table.concat(parts, ", ") or "")
end

---@param culprit Subject?
---@return string[]
local function followed(culprit)
  local via = {}
  while culprit and culprit.waiter do
    table.insert(via, 1, culprit.thread.name or tostring(culprit.thread.tid))
    culprit = culprit.waiter
  end
  return via
end

---@param row Row one of `frames`
---@param thorough boolean? go on after the first match, to fill `also`
---@return Explanation
function Explainer:explain(row, thorough)
  local frame = frames.examine(self, self.all_frames, row)
  local found = { frame = frame, also = {}, not_checked = self.not_checked }
  for _, rule in ipairs(self.rules) do
    local match = not (found.cause and rule.fallback) and self:try(rule, frame)
    if match and found.cause then
      table.insert(found.also, { cause = rule.name, culprit = match.culprit, says = match.says })
    elseif match then
      found.cause, found.culprit, found.says = rule.name, match.culprit, match.says
      found.hint, found.evidence, found.via =
        match.hint or rule.hint, match.evidence, followed(match.at)
      if not thorough then break end
    end
  end
  if not found.cause then
    found.cause, found.says, found.evidence, found.via =
      "unexplained", why_unexplained(frame), NO_EVIDENCE, {}
  end
  return found
end

---Lets go of the copies that make explaining quick. They are made again when needed.
function Explainer:tidy()
  self.index = { threads = {} }
end

---@return Table
function Explainer:stutters()
  return self.frames:where "dur > limit"
end

---@param groups table[]
---@param stutters integer
---@param period integer?
---@return string
function Explainer:verdict(groups, stutters, period)
  local counted = units.counted(#self.frames, "frame")
  if #self.frames == 0 then return "The focus process presented no frames here." end
  if stutters == 0 then return ("None of %s was a stutter."):format(counted) end
  local lost, worst = 0, groups[1]
  for _, group in ipairs(groups) do
    lost, worst = lost + group.lost, group.lost > worst.lost and group or worst
  end
  return ("%s of %s %s%s, and lost %s. The largest part, %s, was %s%s."):format(
    units.count(stutters),
    counted,
    stutters == 1 and "was a stutter" or "were stutters",
    period and ", one every " .. units.time(period) or "",
    units.time(lost),
    units.time(worst.lost),
    worst.cause,
    worst.culprit and " (" .. worst.culprit .. ")" or ""
  )
end

---@return Table causes the count of stutters and the time lost, by cause and culprit
---@return string verdict
function Explainer:summarise()
  local groups, by_key, times = {}, {}, {}
  for row in self:stutters():rows() do
    local found = self:explain(row)
    local key, frame = found.cause .. "\0" .. (found.culprit or ""), found.frame
    if not by_key[key] then
      by_key[key] =
        { cause = found.cause, culprit = found.culprit, lost = 0, longest = 0, times = {} }
      groups[#groups + 1] = by_key[key]
    end
    local group = by_key[key]
    group.lost, group.longest =
      group.lost + math.max(frame.excess.dur, 0), math.max(group.longest, frame.dur)
    group.times[#group.times + 1], times[#times + 1] = frame.ts, frame.ts
  end

  local frame_time = #times > 0 and self.frames:value "p50(dur)" or 0
  for _, group in ipairs(groups) do
    group.count, group.period = #group.times, find_period(group.times, frame_time)
  end
  local causes = query.table(groups, "cause, culprit, count, lost:time, longest:time, period:time")
  return causes:sort "-lost", self:verdict(groups, #times, find_period(times, frame_time))
end

---@param found Explanation
---@return string
function explain.title(found)
  local frame = found.frame
  return ("%s at %s, typically %s: %s%s"):format(
    units.time(frame.dur),
    units.moment(frame.ts),
    units.time(frame.dur - frame.excess.dur),
    found.cause,
    found.culprit and " (" .. found.culprit .. ")" or ""
  )
end

---One for a report: later calls give the same.
---@param trace Trace
---@param options ReportOptions
---@return Explainer
function explain.start(trace, options)
  if options.shared.explainer then return options.shared.explainer end
  local self = setmetatable({
    trace = trace.whole,
    index = { threads = {} },
    rules = {},
    not_checked = {},
    warnings = {},
    errors = {},
    failed = {},
  }, Explainer)

  local rows = frames.of_focus(trace.whole, options)
  local measured, doubt = require("benchlab.frames.presentmon").with_gpu_busy(rows, trace, options)
  self.all_frames, self.warnings[1] = frames.with_totals(trace.whole, measured or rows), doubt
  self.frames = trace:starting_in(self.all_frames)

  local provider = {
    has = function(_, name)
      return trace:has(name) or (name == "gpu" and measured ~= nil)
    end,
  }
  for _, rule in ipairs((rules.in_force())) do
    if catalog.unmet(provider, rule.needs) then
      table.insert(self.not_checked, rule.name)
    else
      table.insert(self.rules, rule)
    end
  end
  options.shared.explainer = self
  return self
end

return explain
