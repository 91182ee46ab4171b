-- Between the results of a report and the records of a result set, both ways.

local fields = require "benchlab.format.fields"
local go_names = require "benchlab.bench.results.go_names"
local set = require "benchlab.bench.results.set"

local records = {}

local GO_ARCHITECTURES = { x86_64 = "amd64", aarch64 = "arm64" }

---@param arch any
---@return any arch as Go names it
function records.architecture(arch)
  return GO_ARCHITECTURES[arch] or arch
end

---Only what is the same from run to run, since tables are split wherever configuration differs.
---@param into ResultSet
---@param environment table
function records.configure(into, environment)
  local known = {
    goos = environment.os,
    goarch = records.architecture(environment.arch),
    cpu = environment.cpu,
  }
  for _, key in ipairs { "goos", "goarch", "cpu" } do
    into:configure(key, known[key] ~= "unknown" and known[key])
  end
end

---@param result table
---@return table<string, number> amounts by the unit of their rate, done in an operation
local function rates_of(result)
  local work, throughput, rates = set.table(result.work), set.table(result.throughput), {}
  if not next(work) then
    work = { [throughput.kind == "bytes" and "bytes" or "items"] = throughput.per_iter }
  end
  for unit, amount in pairs(work) do
    if set.is_number(amount) and amount > 0 then
      rates[unit == "bytes" and "MB/s" or go_names.field(tostring(unit)) .. "/s"] = unit == "bytes"
          and amount / 1e6
        or amount
    end
  end
  return rates
end

local FIRST_COUNTERS = { alloc_bytes = "1", allocs = "2" }

---Adds each sample. A counter with fewer samples than the time, as allocations have,
---gives its figure to the remaining samples, so that every line of Go's format is complete.
---@param into ResultSet
---@param place InputPlace
---@param result table a BenchResult, or what a file has in the place of one
function records.add(into, place, result)
  local rates, counters, sampled =
    rates_of(result), set.table(result.counters), set.table(result.counter_samples)
  local rate_units, counter_names = fields.names(rates), fields.names(counters)
  table.sort(counter_names, function(a, b)
    return (FIRST_COUNTERS[a] or ("3" .. a)) < (FIRST_COUNTERS[b] or ("3" .. b))
  end)
  local procs = math.tointeger(result.cpus)
  local name = procs and result.name:match("^(.*)%-%d+$")
  local times = result.samples_ns
  ---@type ResultSample
  local columns = {
    name = name or result.name,
    procs = name and procs,
    iterations = result.iters_per_sample,
    "ns/op",
    times,
  }
  for _, unit in ipairs(rate_units) do
    local values = {}
    for i, ns in ipairs(times) do
      values[i] = set.is_number(ns) and ns > 0 and rates[unit] * 1e9 / ns or nil
    end
    columns[#columns + 1], columns[#columns + 2] = unit, values
  end
  for _, counter in ipairs(counter_names) do
    local given, values = set.table(set.table(sampled[counter]).values), {}
    for i = 1, #times do
      values[i] = given[i] or counters[counter] or false
    end
    if counter ~= "time" then
      columns[#columns + 1], columns[#columns + 2] = go_names.unit(counter), values
    end
  end
  into:add_lists(place, columns)
  local tool_warnings = {}
  for _, warning in ipairs(set.table(result.warnings)) do
    tool_warnings[#tool_warnings + 1] = type(warning) == "string" and warning or nil
  end
  into.tool_warnings[result.name] = tool_warnings
end

---All the samples of one benchmark.
---@class ResultSeries
---@field name string unique in its set
---@field record ResultRecord the first
---@field units string[]
---@field values table<string, number[]> by unit

---@param a ResultConfig
---@param b ResultConfig
---@return string? key of which they have different values
local function differing_key(a, b)
  if a == b then return nil end
  for _, key in ipairs(b.keys) do
    if a.values[key] ~= b.values[key] then return key end
  end
  return nil
end

local IN_TWO_PACKAGES = "%s is in more than one package, so each gets its package in front"
local MERGED = "%s appears again under another '%s', and is merged; `stat` keeps them apart"

---@param from ResultSet
---@return ResultSeries[]
---@return string[] warnings about names that repeat
function records.series(from)
  local list, by_package, packages, warnings, warned = {}, {}, {}, {}, {}
  local join = set.joiner()
  for _, record in ipairs(from.records) do
    local name = set.full_name(record)
    local package = record.config.values.pkg or ""
    local by_name = by_package[package] or {}
    local series = by_name[name]
    if not series then
      series = { name = name, record = record, units = {}, values = {} }
      by_package[package], by_name[name] = by_name, series
      list[#list + 1], packages[name] = series, (packages[name] or 0) + 1
      if packages[name] == 2 then
        table.insert(warnings, from:locate(record.place, IN_TWO_PACKAGES, name))
      end
    end
    local differing = not warned[series] and differing_key(series.record.config, record.config)
    if differing then
      table.insert(warnings, from:locate(record.place, MERGED, name, differing))
      warned[series] = true
    end
    for i, unit in ipairs(record.units) do
      local factor = 1
      -- `stat` shows times in this unit, so it takes the two for the same.
      if unit == "sec/op" then
        unit, factor = "ns/op", 1e9
      end
      if not series.values[unit] then series.units[#series.units + 1] = unit end
      series.values[unit] = join(series.values[unit], record.values[i], factor)
    end
  end
  for _, series in ipairs(list) do
    local package = packages[series.name] > 1 and series.record.config.values.pkg
    series.name = package and package .. "." .. series.name or series.name
  end
  return list, warnings
end

---@param series ResultSeries with times
---@param tool_warnings string[]?
---@return BenchResult
local function result_of(series, tool_warnings)
  local report, stats = require "benchlab.bench.results.report", require "benchlab.core.stats"
  local samples_ns, batch, work = series.values["ns/op"], series.record.iterations[1], {}
  local median_ns = stats.median(samples_ns)
  for unit, amount in pairs { ["MB/s"] = "bytes", ["items/s"] = "items" } do
    -- Sample by sample, since the median rate need not belong to the median time.
    local rates, amounts = series.values[unit] or {}, {}
    for i, rate in ipairs(rates) do
      local ns = #rates == #samples_ns and samples_ns[i] or median_ns
      amounts[i] = rate * (amount == "bytes" and 1e6 or 1) * ns / 1e9
    end
    local done = amounts[1] and math.floor(stats.median(amounts) + 0.5)
    work[amount] = math.type(done) == "integer" and done > 0 and done or nil
  end
  local result =
    report.result(series.name, samples_ns, { batch = batch, work = next(work) and work })
  result.cpus, result.warnings = series.record.procs, tool_warnings or {}
  for _, unit in ipairs(series.units) do
    local is_work = (unit == "MB/s" and work.bytes) or (unit == "items/s" and work.items)
    if unit ~= "ns/op" and not is_work then
      report.count(result, go_names.metric(unit), batch, series.values[unit])
    end
  end
  return result
end

local UNTIMED = "%s has no time, which a report needs; --format go keeps it"

---Schema 1 requires what other tools do not record. The environment has zeros and "unknown" there,
---and `converted_from` says that they are not measurements.
---@param from ResultSet
---@return BenchReport
---@return string[] warnings
function records.report(from)
  local json, known = require "benchlab.format.json", from.machine
  local environment = json.object({
    os = known.os or "unknown",
    arch = known.arch or "unknown",
    cpu = known.cpu or "unknown",
    logical_cpus = known.logical_cpus or 0,
    timer_overhead_ns = 0,
    timer_resolution_ns = 0,
    benchlab_version = require "benchlab.system.version",
  }, require("benchlab.bench.machine").MEMBERS)
  local unknown = { warmup = 0, sample_time = 0, samples = 0, max_time = 0, outliers = "keep" }
  local made = require("benchlab.bench.results.report").new(environment, unknown)
  local list, warnings = records.series(from)
  made.converted_from = from.format
  for _, series in ipairs(list) do
    if series.values["ns/op"] then
      table.insert(made.results, result_of(series, from.tool_warnings[series.name]))
    else
      table.insert(warnings, from:locate(series.record.place, UNTIMED, series.name))
    end
  end
  return made, warnings
end

return records
