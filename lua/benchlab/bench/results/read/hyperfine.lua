-- hyperfine's JSON export: each run of a command is a sample. Version 1 has a list for each metric,
-- and version 2 an object for each run.

local hyperfine_names = require "benchlab.bench.results.hyperfine_names"
local set = require "benchlab.bench.results.set"

local LATEST_SCHEMA = 2

---Those of version 2, each with the unit that it must be written in, and ours.
local METRICS = {
  { member = "time_wall_clock", written = "second", unit = "ns/op", factor = 1e9 },
  { member = "memory_peak_resident", written = "byte", unit = "peak-RSS-bytes", factor = 1 },
  { member = "time_cpu", written = "second", unit = "cpu-ns/op", factor = 1e9 },
  { member = "time_user", written = "second", unit = "user-ns/op", factor = 1e9 },
  { member = "time_system", written = "second", unit = "sys-ns/op", factor = 1e9 },
  { member = "cpu_cycles", unit = "cycles/op", factor = 1 },
  { member = "instructions", unit = "instructions/op", factor = 1 },
}

---@param into ResultSet
---@param place InputPlace
---@param name string
---@param entry table
---@return integer failed
local function read_lists(into, place, name, entry)
  local codes, peaks = set.table(entry.exit_codes), set.table(entry.memory_usage_byte)
  local kept, times, kept_peaks = 0, {}, {}
  for run, seconds in ipairs(entry.times) do
    if (codes[run] or 0) == 0 then
      kept = kept + 1
      times[kept], kept_peaks[kept] = set.scaled(seconds, 1e9), peaks[run] or nil
    end
  end
  local columns = { name = name, "ns/op", times }
  if peaks[1] ~= nil then
    columns[3], columns[4] = "peak-RSS-bytes", kept_peaks
  end
  into:add_lists(place, columns)
  return #entry.times - kept
end

---@param into ResultSet
---@param place InputPlace
---@param name string
---@param runs any[]
---@return integer failed
local function read_runs(into, place, name, runs)
  local failed, warned = 0, {}
  for _, run in ipairs(runs) do
    local measured, sample = set.table(run), { name = name }
    for _, metric in ipairs(METRICS) do
      local amount = measured[metric.member]
      if type(amount) == "table" and (amount.unit or metric.written) == metric.written then
        sample[#sample + 1], sample[#sample + 2] =
          metric.unit, set.scaled(amount.value, metric.factor)
      elseif not warned[metric] and (type(amount) == "table" or metric.unit == "ns/op") then
        local problem = type(amount) == "table" and "has an unknown unit" or "is missing"
        into:warn(place, "%s: its %s %s, and is left out", name, metric.member, problem)
        warned[metric] = true
      end
    end
    if (measured.exit_code or 0) == 0 then
      into:add(place, sample)
    else
      failed = failed + 1
    end
  end
  return failed
end

---@param into ResultSet
---@param place InputPlace
---@param name string
---@param entry table
local function read_entry(into, place, name, entry)
  local times, runs = set.table(entry.times), set.table(entry.measurements)
  if times[1] == nil and runs[1] == nil then
    into:warn(place, "%s has no times of single runs; its median is the one sample", name)
    local summary = set.table(set.table(entry.summary).time_wall_clock or entry)
    local centre = { value = summary.median or summary.mean, unit = summary.unit }
    runs = { { time_wall_clock = centre, exit_code = set.table(entry.exit_codes)[1] } }
  end
  local count = runs[1] == nil and #times or #runs
  local failed = runs[1] == nil and read_lists(into, place, name, entry)
    or read_runs(into, place, name, runs)
  if failed > 0 then
    into:warn(place, "%s failed in %d of %d runs, which are left out", name, failed, count)
  end
end

---@param into ResultSet
---@param source string
---@param document table
---@return string? problem
return function(into, source, document)
  if (tonumber(document.schema_version) or 1) > LATEST_SCHEMA then
    return ("%s is of a schema after %d; it may come from a later hyperfine"):format(
      into.path,
      LATEST_SCHEMA
    )
  end
  local place_of, names = set.entry_places(source, "command"), hyperfine_names.of(document.results)
  for index, entry in ipairs(document.results) do
    local place = place_of(index)
    if names[index] then
      read_entry(into, place, into:unique(place, names[index]), entry)
    else
      into:warn(place, "entry %d names no command, and is left out", index)
    end
  end
  return nil
end
