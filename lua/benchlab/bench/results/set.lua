-- Results from any tool, in one shape: Go's, in which a sample has a name and values with units.

local lists = require "benchlab.core.lists"

local set = {}

---A unit and its value, then the next unit and its value, and so on.
---@alias ResultSample { name: string, procs: integer?, iterations: any, [integer]: any }

---Samples of one benchmark that have the same configuration and units.
---@class ResultRecord
---@field name string without Go's "Benchmark" and "-N"
---@field procs integer? that N
---@field config ResultConfig
---@field place InputPlace of the first
---@field iterations integer[] of each sample
---@field units string[] in order, as Go spells them
---@field values number[][] for each unit, of each sample

---Keys in the order of their first appearance, and each key's value. It is never changed.
---@alias ResultConfig { keys: string[], values: table<string, string> }

---@class ResultSet
---@field path string
---@field format string
---@field records ResultRecord[]
---@field order ResultRecord[] that of each sample, as they came
---@field config ResultConfig what the next record gets
---@field unit_facts table<string, table<string, string>> such as better=higher, by unit
---@field warnings string[] each with its file and line
---@field tool_warnings table<string, string[]> the measuring tool's own, by benchmark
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

---@param count any
---@return integer
local function iterations_of(count)
  local whole = type(count) == "number" and count >= 1 and math.tointeger(count // 1)
  return whole or 1
end

---@param units string[]
---@param sample ResultSample
---@return boolean fits whether it has just those units, and only ordinary values
local function fits(units, sample)
  for i = 1, #units do
    local unit, value = sample[2 * i - 1], sample[2 * i]
    if unit ~= units[i] or type(value) ~= "number" then return false end
    if not (value > 0 and value <= LARGEST or value == 0 and unit ~= "ns/op") then return false end
  end
  return #sample == 2 * #units
end

---Adds one sample, and does not keep the table. A value that cannot be used is left out, with a
---warning.
---@param place InputPlace
---@param sample ResultSample
---@param add_alike fun(iterations: integer[], values: number[][])? adds more that need no check
function Set:add(place, sample, add_alike)
  local record, had = self.open_records[sample.name], 0 ---@type ResultRecord?, integer
  if
    record
    and record.config == self.config
    and record.procs == sample.procs
    and fits(record.units, sample)
  then
    local values = record.values
    had = #record.iterations
    for i = 1, #values do
      values[i][had + 1] = sample[2 * i]
    end
    record.iterations[had + 1] = iterations_of(sample.iterations)
  else
    record = self:new_record(place, sample)
    if not record then return end
  end
  if add_alike then add_alike(record.iterations, record.values) end
  local order = self.order
  for i = #order + 1, #order + #record.iterations - had do
    order[i] = record
  end
end

---Adds samples that come as a list for each unit. The first list has them all; in the others, nil
---is a value that was not measured.
---@param place InputPlace
---@param columns ResultSample with a list in the place of each value
function Set:add_lists(place, columns)
  local count, is_plain, is_done = #columns[2], true, false
  for i = 2, #columns, 2 do
    local least = #columns[i] == count and lists.least(columns[i], count, LARGEST)
    is_plain = is_plain and least and (least > 0 or least == 0 and columns[i - 1] ~= "ns/op")
      or false
  end
  local function add_the_rest(iterations, values)
    is_done = is_plain and 2 * #values == #columns
    if not is_done then return end
    for i, list in ipairs(values) do
      lists.append(list, columns[2 * i], 1, 2)
    end
    local last = #iterations
    for i = last + 1, last + count - 1 do
      iterations[i] = iterations[last]
    end
  end
  for index = 1, count do
    local sample = { name = columns.name, procs = columns.procs, iterations = columns.iterations }
    for i = 2, #columns, 2 do
      if columns[i][index] ~= nil then
        sample[#sample + 1], sample[#sample + 2] = columns[i - 1], columns[i][index]
      end
    end
    self:add(place, sample, index == 1 and add_the_rest or nil)
    if is_done then return end
  end
end

---@private
---@param place InputPlace
---@param sample ResultSample
---@return string[] units
---@return any[] usable the sample, without what is warned of as left out
function Set:usable_values(place, sample)
  local name, units, usable, seen = sample.name, {}, {}, {}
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
      units[#units + 1], seen[unit] = unit, true
      table.move(sample, i, i + 1, #usable + 1, usable)
    end
  end
  return units, usable
end

---It is likely to have the units of the record before it, and as many samples.
---@private
---@param place InputPlace
---@param sample ResultSample its first
---@return ResultRecord? record nil if the sample has nothing of use
function Set:new_record(place, sample)
  local name, before = sample.name, self.records[#self.records]
  if #name > LONGEST_NAME then
    return self:warn(place, "a name of over %d bytes is left out", LONGEST_NAME)
  end
  local units, usable = before and before.units, sample ---@type string[], any[]
  if not (units and fits(units, sample)) then
    units, usable = self:usable_values(place, sample)
  end
  if not units[1] then return nil end
  local room, values = usable == sample and #before.iterations or 1, {}
  for i = 1, #units do
    values[i] = lists.starting_with(usable[2 * i], room)
  end
  local record = {
    name = name,
    procs = sample.procs,
    config = self.config,
    place = place,
    iterations = lists.starting_with(iterations_of(sample.iterations), room),
    units = units,
    values = values,
  }
  self.records[#self.records + 1] = record
  self.open_records[name] = units[1] == sample[1] and record or nil
  self:check_units(place, name, sample[1])
  return record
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
---@field private open_records table<string, ResultRecord> the latest of each name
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
    order = {},
    config = { keys = {}, values = {} },
    unit_facts = {},
    warnings = {},
    tool_warnings = {},
    shared_names = {},
    machine = {},
    open_records = {},
    first_units = {},
    repeats = {},
  }, Set)
end

---@param record ResultRecord|ResultSample
---@return string
function set.full_name(record)
  return record.procs and record.name .. "-" .. record.procs or record.name
end

---The function adds a record's values, times a factor, to a list that it gave earlier, or to none.
---It copies a record's own list only when that would change.
---@return fun(list: number[]?, values: number[], factor: number): number[]
function set.joiner()
  local is_copy = {}
  return function(list, values, factor)
    if not list then return factor == 1 and values or lists.append(nil, values, factor) end
    if not is_copy[list] then list = lists.append(nil, list, 1) end
    is_copy[list] = true
    return lists.append(list, values, factor)
  end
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

---@param value any from decoded JSON
---@param factor number
---@return number|false product false if it is no number
function set.scaled(value, factor)
  return type(value) == "number" and value * factor
end

return set
