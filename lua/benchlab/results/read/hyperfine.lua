-- hyperfine's JSON export: each run of a command is a sample, in seconds.

local set = require "benchlab.results.set"

---@param seconds any
---@return any ns
local function nanoseconds(seconds)
  return type(seconds) == "number" and seconds * 1e9 or false
end

---@param into ResultSet
---@param place InputPlace
---@param entry table
local function read_entry(into, place, entry)
  local name = into:unique(place, entry.command)
  local times, codes, peaks =
    set.table(entry.times), set.table(entry.exit_codes), set.table(entry.memory_usage_byte)
  if times[1] == nil then
    into:warn(place, "%s has no times of single runs; its median is the one sample", name)
    times = { entry.median or entry.mean or false }
  end
  local failed = 0
  for run, seconds in ipairs(times) do
    local sample = { name = name, "ns/op", nanoseconds(seconds) }
    if peaks[run] then
      sample[3], sample[4] = "peak-RSS-bytes", peaks[run]
    end
    if (codes[run] or 0) == 0 then
      into:add(place, sample)
    else
      failed = failed + 1
    end
  end
  if failed > 0 then
    into:warn(place, "%s failed in %d of %d runs, which are left out", name, failed, #times)
  end
end

---@param into ResultSet
---@param source string
---@param document table
return function(into, source, document)
  local place_of = set.entry_places(source, "command")
  for index, entry in ipairs(document.results) do
    if type(set.table(entry).command) == "string" then
      read_entry(into, place_of(index), entry)
    else
      into:warn(place_of(index), "entry %d names no command, and is left out", index)
    end
  end
end
