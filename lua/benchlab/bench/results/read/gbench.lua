-- Google Benchmark's JSON. Each repetition is a sample. Aggregates are used only for a benchmark
-- that has nothing else, and then only the median or the mean.

local amounts = require "benchlab.format.amounts"
local go_names = require "benchlab.bench.results.go_names"
local set = require "benchlab.bench.results.set"

local NOT_COUNTERS = {}
for name in
  ([[family_index per_family_instance_index repetitions repetition_index threads
  iterations real_time cpu_time complexity_n]]):gmatch "%S+"
do
  NOT_COUNTERS[name] = true
end

---The unit of each standard counter, and the factor that converts to it.
local COUNTERS = {
  bytes_per_second = { "MB/s", 1e-6 },
  items_per_second = { "items/s", 1 },
  allocs_per_iter = { "allocs/op", 1 },
}

local STANDS_IN = { median = 1, mean = 2, unnamed = 3 }

---@param entry table
---@return string name
---@return string? aggregate
local function identify(entry)
  local name = type(entry.run_name) == "string" and entry.run_name or entry.name
  if entry.run_type == "aggregate" then
    local aggregate = type(entry.aggregate_name) == "string" and entry.aggregate_name
    return name, aggregate or "unnamed"
  elseif entry.run_type then
    return name, nil
  end
  -- Old files mark an aggregate only by the end of its name.
  local base, suffix = name:match "^(.+)_(%a+)$"
  if (" mean median stddev cv BigO RMS "):find(" " .. (suffix or "?") .. " ", 1, true) then
    return base, suffix
  end
  return name, nil
end

---@param entry table
---@return string[] members in order
local function counters_of(entry)
  local members = {}
  for member, value in next, entry do
    if not NOT_COUNTERS[member] and type(value) == "number" then members[#members + 1] = member end
  end
  if members[2] then table.sort(members) end
  return members
end

---@param into ResultSet
---@param place InputPlace
---@param name string
---@param entry table
local function read_sample(into, place, name, entry)
  local scale = amounts.time_unit(entry.time_unit or "ns")
  if not scale then
    return into:warn(place, "%s has an unknown time_unit, and is left out", name)
  end
  if entry.real_time == nil then
    return into:warn(place, "%s has no time, and is left out", name)
  end
  local sample =
    { name = name, iterations = entry.iterations, "ns/op", set.scaled(entry.real_time, scale) }
  if entry.cpu_time then
    sample[3], sample[4] = "cpu-ns/op", set.scaled(entry.cpu_time, scale)
  end
  for _, member in ipairs(counters_of(entry)) do
    local counter = COUNTERS[member] or { go_names.field(member), 1 }
    sample[#sample + 1], sample[#sample + 2] = counter[1], entry[member] * counter[2]
  end
  into:add(place, sample)
end

---@alias GbenchEntry { place: InputPlace, entry: table, rank: integer? }

---@param into ResultSet
---@param name string
---@param found { samples: GbenchEntry[], aggregates: GbenchEntry[], first: InputPlace }
local function read_benchmark(into, name, found)
  local seen, renamed = {}, name
  into:unique(found.first, name)
  for _, sample in ipairs(found.samples) do
    local repetition = sample.entry.repetition_index
    if set.is_number(repetition) and seen[repetition] then
      seen, renamed = {}, into:unique(sample.place, name)
    end
    seen[set.is_number(repetition) and repetition or "none"] = true
    read_sample(into, sample.place, renamed, sample.entry)
  end
  if found.samples[1] then return end
  if not found.aggregates[1] then
    return into:warn(found.first, "%s has no times, and is left out", name)
  end
  for i, centre in ipairs(found.aggregates) do
    renamed = i > 1 and into:unique(centre.place, name) or name
    into:warn(centre.place, "%s has only aggregates; their centre is the one sample", renamed)
    read_sample(into, centre.place, renamed, centre.entry)
  end
end

---Notes the names that were registered twice, even if only one of the two ran.
---@param into ResultSet
---@param entries any[]
local function find_shared_names(into, entries)
  local firsts = {}
  for _, entry in ipairs(entries) do
    local name = type(entry) == "table" and entry.run_name
    if type(name) == "string" then
      local first = firsts[name] or entry
      firsts[name] = first
      if
        first.family_index ~= entry.family_index
        or first.per_family_instance_index ~= entry.per_family_instance_index
      then
        into.shared_names[name] = true
      end
    end
  end
end

---@param into ResultSet
---@param source string
---@param document table
return function(into, source, document)
  local context, place_of = set.table(document.context), set.entry_places(source, "name")
  into:describe_machine { logical_cpus = context.num_cpus, host = context.host_name }
  find_shared_names(into, document.benchmarks)
  local names, found = {}, {}
  for index, entry in ipairs(document.benchmarks) do
    local place = place_of(index)
    if type(set.table(entry).name) ~= "string" then
      into:warn(place, "entry %d has no name, and is left out", index)
    elseif entry.error_occurred == true or entry.skipped == true then
      local said = entry.error_message or entry.skip_message
      local what = entry.skipped == true and "was skipped" or "failed"
      into:warn(place, "%s %s%s", entry.name, what, type(said) == "string" and ": " .. said or "")
    elseif not entry.big_o and not entry.rms then
      local name, aggregate = identify(entry)
      names[#names + 1] = not found[name] and name or nil
      found[name] = found[name] or { samples = {}, aggregates = {}, first = place }
      local rank, best =
        entry.aggregate_unit ~= "percentage" and STANDS_IN[aggregate], found[name].aggregates[1]
      if not aggregate then
        table.insert(found[name].samples, { place = place, entry = entry })
      elseif rank and (not best or rank < best.rank) then
        found[name].aggregates = { { place = place, entry = entry, rank = rank } }
      elseif rank and rank == best.rank and aggregate ~= "unnamed" then
        table.insert(found[name].aggregates, { place = place, entry = entry })
      end
    end
  end
  for _, name in ipairs(names) do
    read_benchmark(into, name, found[name])
  end
end
