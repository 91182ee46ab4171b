-- Results from any tool, in one shape: Go's, in which a record is one sample of one benchmark.

local set = {}

---@class ResultRecord
---@field name string without Go's "Benchmark" and "-N"
---@field procs integer? that N
---@field config ResultConfig
---@field place InputPlace
---@field iterations integer
---@field units string[] in order, as Go spells them
---@field values number[] one for each unit

---Keys in the order of their first appearance, and each key's value. It is never changed.
---@alias ResultConfig { keys: string[], values: table<string, string> }

---@class ResultSet
---@field path string
---@field format string
---@field records ResultRecord[]
---@field config ResultConfig what the next record gets
---@field unit_facts table<string, table<string, string>> such as better=higher, by unit
---@field warnings string[] each with its file and line
---@field doubts table<string, string[]> the measuring tool's own, by benchmark
---@field shared_names table<string, true> those that several benchmarks had, and their new ones
---@field machine table<string, any> what is known of it: cpu, os, arch, host, logical_cpus
---@field report BenchReport? when the input is one
local Set = {}
Set.__index = Set

---A place in an input. A JSON reader gives a function, since finding a line there takes a search.
---@alias InputPlace integer|fun(): integer

---@param place InputPlace
---@param message string
---@param ... any for `message:format`
---@return string
function Set:locate(place, message, ...)
  local line = type(place) == "function" and place() or place
  return ("%s:%d: %s"):format(self.path, line, message:format(...))
end

---@param place InputPlace
---@param message string
---@param ... any for `message:format`
function Set:warn(place, message, ...)
  table.insert(self.warnings, self:locate(place, message, ...))
end

---@param key string
---@param value any nil or "" unsets it
function Set:configure(key, value)
  value = value ~= "" and type(value) == "string" and value or nil
  if self.config.values[key] == value then return end
  local changed, is_known = { keys = {}, values = {} }, false
  for i, known in ipairs(self.config.keys) do
    changed.keys[i], changed.values[known] = known, self.config.values[known]
    is_known = is_known or known == key
  end
  if not is_known then table.insert(changed.keys, key) end
  changed.values[key] = value
  self.config = changed
end

---Keeps those facts that are known and of the right type.
---@param facts table
function Set:describe_machine(facts)
  for _, key in ipairs { "cpu", "os", "arch", "host" } do
    self.machine[key] = type(facts[key]) == "string" and facts[key] ~= "unknown" and facts[key]
      or nil
  end
  local cpus = math.tointeger(facts.logical_cpus)
  self.machine.logical_cpus = cpus ~= 0 and cpus or nil
end

---Larger than any measurement, and small enough that sums and squares stay finite.
local LARGEST = 1e100

---@param value any
---@return boolean
function set.is_number(value)
  return type(value) == "number" and math.abs(value) <= LARGEST
end

local LONGEST_NAME = 65536

---Adds one sample. A value that cannot be used is left out, with a warning.
---@param place InputPlace
---@param sample { name: string, procs: integer?, iterations: any, [integer]: any } unit, value...
function Set:add(place, sample)
  local name, units, values, seen = sample.name, {}, {}, {}
  if #name > LONGEST_NAME then
    return self:warn(place, "a name of over %d bytes is left out", LONGEST_NAME)
  end
  for i = 1, #sample, 2 do
    local unit, value = sample[i], sample[i + 1]
    if not set.is_number(value) then
      self:warn(place, "%s: its %s is not a finite number, and is left out", name, unit)
    elseif unit == "ns/op" and value < 0 then
      self:warn(place, "%s: its time is negative, and is left out", name)
    elseif seen[unit] then
      self:warn(place, "%s: %s is given twice; the first is used", name, unit)
    else
      if unit == "ns/op" and value == 0 then self:warn(place, "%s: its time is zero", name) end
      units[#units + 1], values[#values + 1], seen[unit] = unit, value, true
    end
  end
  if not units[1] then return end
  local iterations = set.is_number(sample.iterations) and math.tointeger(sample.iterations // 1)
    or 1
  table.insert(self.records, {
    name = name,
    procs = sample.procs,
    config = self.config,
    place = place,
    iterations = math.max(iterations, 1),
    units = units,
    values = values,
  })
  self:check_units(place, name, sample[1])
end

---@private
---@param place InputPlace
---@param name string
---@param unit string its first
function Set:check_units(place, name, unit)
  local key = (self.config.values.pkg or "") .. " " .. name
  local first = self.first_units[key] or unit
  self.first_units[key] = first
  -- Our own reports keep counters of separate passes in records of their own.
  if first == unit or self.format == "benchlab" or self.first_units[key .. " " .. unit] then
    return
  end
  self.first_units[key .. " " .. unit] = unit
  self:warn(place, "%s is in %s here but in %s earlier; the two are kept apart", name, unit, first)
end

---For formats in which one entry holds all of a benchmark's samples.
---@param place InputPlace
---@param name string
---@return string name as it is the first time, and with a number after that
function Set:unique(place, name)
  local repeats = self.repeats[name] or 0
  self.repeats[name] = repeats + 1
  if repeats == 0 then return name end
  local renamed = ("%s#%02d"):format(name, repeats)
  self.shared_names[name], self.shared_names[renamed] = true, true
  self:warn(place, "%s appears again; this one is called %s", name, renamed)
  return renamed
end

---@class ResultSet
---@field private first_units table<string, string>
---@field private repeats table<string, integer>

---@param path string
---@param format string
---@return ResultSet
function set.new(path, format)
  return setmetatable({
    path = path,
    format = format,
    records = {},
    config = { keys = {}, values = {} },
    unit_facts = {},
    warnings = {},
    doubts = {},
    shared_names = {},
    machine = {},
    first_units = {},
    repeats = {},
  }, Set)
end

---@param record ResultRecord
---@return string
function set.full_name(record)
  return record.procs and record.name .. "-" .. record.procs or record.name
end

---@param source string JSON
---@param member string that each entry has, such as "name"
---@return fun(index: integer): InputPlace place of the entry with that index
function set.entry_places(source, member)
  local lines
  return function(index)
    return function()
      if not lines then
        local line, from = 1, 1
        lines = {}
        for at in source:gmatch('()"' .. member .. '"%s*:') do
          local to = at --[[@as integer]]
          line, from = line + select(2, source:sub(from, to):gsub("\n", "")), to
          lines[#lines + 1] = line
        end
      end
      return lines[index] or lines[#lines] or 1
    end
  end
end

---@param value any from decoded JSON
---@return table value or an empty table, if it is anything else
function set.table(value)
  return type(value) == "table" and value or {}
end

return set
