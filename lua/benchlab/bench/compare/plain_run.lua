-- The warnings that a plain run of each side would give, carried into their comparison.

local reliability = require "benchlab.bench.measure.reliability"
local result_of = require "benchlab.bench.measure.result"
local set = require "benchlab.bench.results.set"
local settings = require "benchlab.bench.suite.settings"

local plain_run = {}

---Joins the short samples into ones like a plain run's.
---@param pilot Pilot
---@param side Side
---@return number[] samples_ns
---@return integer batch
local function samples_of(pilot, side)
  local count, samples = #pilot.pairs - pilot.steady_from, {}
  local group = math.max(1, count // settings.STANDARD.samples)
  for first = pilot.steady_from + 1, #pilot.pairs - group + 1, group do
    local sum = 0
    for i = first, first + group - 1 do
      sum = sum + pilot.times[side][i]
    end
    samples[#samples + 1] = sum / group
  end
  return samples, group * pilot.sizes[side]
end

---Adds a warning that either side has, once, and says whose it is unless it is both sides'.
---@param result Compared
---@param old string?
---@param new string?
---@param reason string? its name, if it is a reason for a grade
local function carry(result, old, new, reason)
  local warning = old and new or old and "old: " .. old or new and "new: " .. new
  if not warning then return end
  table.insert(result.warnings, warning)
  result.noise = result.noise or {}
  result.noise[warning] = reliability.is_noise(reason) and reason or nil
end

---@param stored table a result of a report, as it was read
---@return table<string, string> said by the name of the reason, or else by the warning itself
---@return string[] keys of those, in order
local function stored_warnings(stored)
  local names, said, keys = {}, {}, {}
  for _, reason in ipairs(set.table(set.table(stored.reliability).reasons)) do
    reason = set.table(reason)
    if type(reason.name) == "string" then names[reason.says or false] = reason.name end
  end
  for _, warning in ipairs(set.table(stored.warnings)) do
    local key = type(warning) == "string" and (names[warning] or warning)
    if key and not said[key] then
      said[key], keys[#keys + 1] = warning, key
    end
  end
  return said, keys
end

---@param result Compared
---@param old table a result of a report, as it was read
---@param new table
function plain_run.add_stored_warnings(result, old, new)
  local olds, old_keys = stored_warnings(old)
  local news, new_keys = stored_warnings(new)
  for _, key in ipairs(old_keys) do
    carry(result, olds[key], news[key], key)
  end
  for _, key in ipairs(new_keys) do
    if not olds[key] then carry(result, nil, news[key], key) end
  end
end

---@param result Compared
---@param pilot Pilot
---@param rules CaseRules
---@param environment Environment
function plain_run.add_warnings(result, pilot, rules, environment)
  local said = {}
  for side, inspection in ipairs(pilot.inspections) do
    local samples, batch = samples_of(pilot, side)
    local grade = reliability.grade {
      samples_ns = samples,
      batch = batch,
      kind = rules.kind,
      overhead_ns = inspection.overhead_ns,
      preempted = pilot.timing ~= "wall" and pilot.behaviours[side].delayed or nil,
      suspensions = pilot:suspensions(side),
      has_reset = inspection.has_reset,
      environment = environment,
    }
    local cost = (inspection.reading_costs or {})[rules.metric]
    said[side] = {
      reading = result_of.reading_warning(
        rules.metric,
        cost,
        side == 1 and result.old or result.new
      ),
    }
    for _, reason in ipairs(grade.reasons) do
      -- How few samples one launch had says nothing of the comparison, which has many launches.
      said[side][reason.name] = (reason.name ~= "spread" or samples[3]) and reason.says or nil
    end
  end
  carry(result, said[1].reading, said[2].reading)
  for _, reason in ipairs(reliability.REASONS) do
    carry(result, said[1][reason.name], said[2][reason.name], reason.name)
  end
end

return plain_run
