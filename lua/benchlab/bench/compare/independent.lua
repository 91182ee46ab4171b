-- Compares two runs that were made one after the other: medians, and the U test on raw samples.

local duplicate_names = require "benchlab.bench.results.duplicate_names"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local go_names = require "benchlab.bench.results.go_names"
local plain_run = require "benchlab.bench.compare.plain_run"
local records = require "benchlab.bench.results.records"
local set = require "benchlab.bench.results.set"
local significance = require "benchlab.bench.results.significance"
local stats = require "benchlab.core.stats"
local verdict = require "benchlab.bench.compare.verdict"

local independent = {}

---@class CompareRules
---@field metric string
---@field threshold number
---@field is_threshold_given boolean? it then beats those that reports have for their cases
---@field alpha number

---One side of one benchmark.
---@class Sampled
---@field values number[]
---@field median number
---@field ns number?
---@field is_graded_poor boolean whether its own report graded it poor

---@param from ResultSet
---@return table<string, table> results of a report, by name
local function stored_results(from)
  local by_name = {}
  for _, result in ipairs(set.table(set.table(from.report).results)) do
    if type(set.table(result).name) == "string" then by_name[result.name] = result end
  end
  return by_name
end

---@param series ResultSeries
---@param metric string
---@return string? unit
local function unit_for(series, metric)
  local unit = go_names.unit(metric)
  return series.values[unit] and unit or series.values[metric] and metric or nil
end

---A report's own median is used, since its outliers may have been trimmed.
---@param series ResultSeries
---@param unit string
---@param stored table
---@return Sampled
local function sampled(series, unit, stored)
  local median, times = set.table(stored.summary).median, series.values["ns/op"]
  local ns = set.is_number(median) and median >= 0 and median or times and stats.median(times)
  return {
    values = series.values[unit],
    median = unit == "ns/op" and ns or stats.median(series.values[unit]),
    ns = ns,
    is_graded_poor = unit == "ns/op" and set.table(stored.reliability).grade == "poor",
  }
end

---Between the far ends of the two medians' own intervals, so it errs on the wide side.
---@param result Compared
---@param old Sampled
---@param new Sampled
---@param alpha number
local function add_interval(result, old, new, alpha)
  local old_low, old_high = stats.median_interval(old.values, 1 - alpha / 2)
  local new_low, new_high = stats.median_interval(new.values, 1 - alpha / 2)
  if not (old_low and new_low and result.change) or old_low <= 0 or new_low < 0 then return end
  result.low = math.min(new_low / old_high - 1, result.change)
  result.high = math.max(new_high / old_low - 1, result.change)
end

---@param result Compared
---@param old Sampled
---@param new Sampled
---@param threshold number
---@return boolean
local function is_too_noisy(result, old, new, threshold)
  local noise = 0
  for _, side in ipairs { old, new } do
    local iqr = stats.quantile(side.values, 0.75) - stats.quantile(side.values, 0.25)
    noise = math.max(noise, side.median ~= 0 and iqr / math.abs(side.median) or 0)
  end
  -- How far the change is from earning another verdict.
  local margin = math.abs(math.abs(result.change or math.huge) - threshold)
  return result.verdict == "inconclusive"
    or noise > margin
    or (old.is_graded_poor or new.is_graded_poor) and margin < 0.25
end

---@param name string
---@param old Sampled
---@param new Sampled
---@param rules CompareRules
---@param higher_is_better boolean
---@return Compared
local function compare_one(name, old, new, rules, higher_is_better)
  local difference = new.median - old.median
  local result = {
    name = name,
    old = old.median,
    new = new.median,
    old_ns = old.ns,
    new_ns = new.ns,
    old_samples = old.values,
    new_samples = new.values,
    change = difference == 0 and 0 or old.median ~= 0 and difference / math.abs(old.median) or nil,
    rising = difference > 0,
    threshold = rules.threshold,
    warnings = {},
  }
  if significance.can_hold(#old.values, #new.values, rules.alpha) then
    result.p = significance.u_test(old.values, new.values)
  else
    result.warnings[1] = ("too few samples to test (%d and %d); alpha %g needs %d a side"):format(
      #old.values,
      #new.values,
      rules.alpha,
      significance.samples_needed(rules.alpha)
    )
  end
  add_interval(result, old, new, rules.alpha)
  -- A time of zero is a failed measurement, and nothing can be compared with it.
  local is_void = rules.metric == "time" and (old.median == 0 or new.median == 0)
  result.verdict = is_void and "inconclusive"
    or verdict.proven(result, rules.threshold, rules.alpha, higher_is_better)
    or math.abs(result.change or math.huge) <= rules.threshold and "unchanged"
    or "inconclusive"
  if result.p and not is_void and is_too_noisy(result, old, new, rules.threshold) then
    table.insert(
      result.warnings,
      "the runs were too noisy to trust this verdict; `benchlab ab` can settle it"
    )
  end
  return result
end

---@param rules CompareRules
---@param old table a result of a report, or nothing
---@param new table
---@return CompareRules
local function rules_for(rules, old, new)
  local own = set.is_number(new.threshold) and new.threshold or old.threshold
  if rules.is_threshold_given or not set.is_number(own) or own < 0 then return rules end
  return { metric = rules.metric, threshold = own, alpha = rules.alpha }
end

---@param result Compared of two that may be different benchmarks
local function withhold_verdict(result)
  result.verdict, result.warnings = "inconclusive", { duplicate_names.WARNING }
  result.p, result.low, result.high = nil, nil, nil
end

---@param old table
---@param new table
---@return string? warning
local function machine_difference(old, new)
  local differences = {}
  for _, key in ipairs { "cpu", "logical_cpus", "os", "arch", "host" } do
    local was, is = records.architecture(old[key]), records.architecture(new[key])
    if was and is and was ~= is then
      differences[#differences + 1] = ("%s %s against %s"):format(key, was, is)
    end
  end
  return differences[1] and "the machines differ: " .. table.concat(differences, "; ")
end

---Pairs benchmarks by name. What is left is paired by Go's spelling without the number of CPUs, so
---that `heap` meets `BenchmarkHeap-8`, wherever that is unambiguous.
---@param olds ResultSeries[]
---@param news ResultSeries[]
---@return table<ResultSeries, ResultSeries> partners both ways
local function pair_up(olds, news)
  local partners = {}
  for _, is_loose in ipairs { false, true } do
    local found = { {}, {} }
    for side, list in ipairs { olds, news } do
      for _, series in ipairs(list) do
        if not partners[series] then
          local key = is_loose and go_names.spell(series.record.name) or series.name
          found[side][key] = found[side][key] == nil and series
        end
      end
    end
    for key, old in pairs(found[1]) do
      local new = found[2][key]
      if old and new then
        partners[old], partners[new] = new, old
      end
    end
  end
  return partners
end

---@param lists ResultSeries[][]
---@param metric string
local function refuse_metric(lists, metric)
  local known = {}
  for _, list in ipairs(lists) do
    for _, series in ipairs(list) do
      if unit_for(series, metric) then return end
      for _, unit in ipairs(series.units) do
        known[go_names.metric(unit)] = true
      end
    end
  end
  local names = fields.names(known)
  if not names[1] then return end
  if metric ~= "time" then failure.raise(fields.unknown("--metric", metric, names)) end
  failure.raise("these results have no times; give --metric one of: %s", table.concat(names, ", "))
end

---@param from ResultSet
---@param warnings string[] gets those about its names
---@return ResultSeries[]
local function series_of(from, warnings)
  local list, more = records.series(from)
  table.move(more, 1, #more, #warnings + 1, warnings)
  return list
end

---@param old ResultSet
---@param new ResultSet
---@param rules CompareRules
---@return BenchComparison
function independent.compare(old, new, rules)
  local comparison = verdict.comparison("independent", { old.path, new.path }, rules)
  comparison.warnings[1] = machine_difference(old.machine, new.machine)
  for _, from in ipairs { old, new } do
    if set.table(from.report).interrupted == true then
      table.insert(comparison.warnings, from.path .. " is of a run that was interrupted")
    end
  end
  local olds, news = series_of(old, comparison.warnings), series_of(new, comparison.warnings)
  refuse_metric({ olds, news }, rules.metric)
  local partners, old_stored, new_stored =
    pair_up(olds, news), stored_results(old), stored_results(new)
  local old_duplicates, new_duplicates = duplicate_names.of(old), duplicate_names.of(new)
  for _, before in ipairs(olds) do
    local after, unit = partners[before], unit_for(before, rules.metric)
    if not after then
      table.insert(comparison.only_old, before.name)
    elseif not unit or not after.values[unit] then
      local lacking = unit and new.path or old.path
      table.insert(
        comparison.warnings,
        ("%s has no %s in %s, and is not compared"):format(before.name, rules.metric, lacking)
      )
    else
      local better = (old.unit_facts[unit] or new.unit_facts[unit] or {}).better
      local higher_is_better = better == "higher" or not better and go_names.is_rate(unit)
      local old_result, new_result = old_stored[before.name] or {}, new_stored[after.name] or {}
      local was, is = sampled(before, unit, old_result), sampled(after, unit, new_result)
      local own_rules = rules_for(rules, old_result, new_result)
      local result = compare_one(before.name, was, is, own_rules, higher_is_better)
      if old_result.warnings or new_result.warnings then
        plain_run.add_stored_warnings(result, old_result, new_result)
      end
      local packages = { before.record.config.values.pkg, after.record.config.values.pkg }
      if packages[1] and packages[2] and packages[1] ~= packages[2] then
        table.insert(
          result.warnings,
          ("its package was %s, and is %s"):format(table.unpack(packages))
        )
      end
      if old_duplicates[before.record] or new_duplicates[after.record] then
        withhold_verdict(result)
      end
      table.insert(comparison.results, result)
    end
  end
  for _, after in ipairs(news) do
    comparison.only_new[#comparison.only_new + 1] = not partners[after] and after.name or nil
  end
  return comparison
end

return independent
