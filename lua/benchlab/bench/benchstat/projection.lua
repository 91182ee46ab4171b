-- benchstat's projections: the keys that tell tables, rows or columns apart, and their order.

local amounts = require "benchlab.format.amounts"
local fields = require "benchlab.format.fields"
local keys = require "benchlab.bench.benchstat.keys"
local scanner = require "benchlab.bench.benchstat.scanner"

local projection = {}

---@class ProjectedField
---@field key string
---@field order string "first", "alpha", "num" or "fixed"
---@field ranks table<string, integer> of its values, as listed or as first seen
---@field seen integer

---The values of a projection's fields. Equal ones are the same table.
---@alias Projected string[]

---@class Projection
---@field fields ProjectedField[]
---@field interned table<string, Projected>
---@field met Projected[] the same, in the order of their first appearance
---@field elsewhere table<string, boolean> the keys that any projection names
---@field reads_names boolean whether any of its keys is a name, or a part of one
---@field latest { subject: StatSubject, projected: Projected? }?
local Projection = {}
Projection.__index = Projection

---@param key string
---@param order string?
---@return ProjectedField
local function new_field(key, order)
  return { key = key, order = order or "first", ranks = {}, seen = 0 }
end

---@param field ProjectedField
---@param value string
local function notice(field, value)
  if field.ranks[value] then return end
  field.seen = field.seen + 1
  field.ranks[value] = field.seen
end

---@param words StatScanner
---@return ProjectedField
local function read_field(words)
  local key = keys.read(words, ".config")
  if not words:take "@" then return new_field(key) end
  if not words:take "%(" then
    local order = words:word "an order"
    if order ~= "alpha" and order ~= "num" then
      words:fail(fields.unknown("order", order, { "alpha", "num" }))
    end
    return new_field(key, order)
  end
  local field = new_field(key, "fixed")
  repeat
    notice(field, words:word "a value")
  until words:take "%)"
  return field
end

---@param option string
---@param source string
---@return Projection
function projection.parse(option, source)
  local words, list = scanner.new(option, source), {}
  while words:sees "." do
    list[#list + 1] = read_field(words)
    words:take ","
  end
  return setmetatable({ fields = list, interned = {}, met = {} }, Projection)
end

---Takes the keys that any projection names out of `.config` and `.fullname` in all of them.
---@param projections Projection[]
---@param config_keys string[] of all inputs
---@return Projection residue what none of them shows
function projection.residue(projections, config_keys)
  local named = {}
  for _, each in ipairs(projections) do
    for _, field in ipairs(each.fields) do
      named[field.key] = true
    end
  end
  local rest = (named[".config"] and "" or ".config ") .. (named[".fullname"] and "" or ".fullname")
  local residue = projection.parse("", rest)
  for _, each in ipairs { residue, table.unpack(projections) } do
    local expanded = {}
    for _, field in ipairs(each.fields) do
      expanded[#expanded + 1] = field.key ~= ".config" and field or nil
      for _, key in ipairs(field.key == ".config" and config_keys or {}) do
        expanded[#expanded + 1] = not named[key] and new_field(key, field.order) or nil
      end
    end
    each.fields, each.elsewhere, each.reads_names = expanded, named, false
    for _, field in ipairs(expanded) do
      each.reads_names = each.reads_names or keys.reads_name(field.key)
    end
  end
  return residue
end

---@param subject StatSubject
---@return Projected? projected nil when a fixed order does not list its value
function Projection:of(subject)
  if self.reads_names then return self:project(subject) end
  -- Long runs of subjects have one file and one configuration.
  local like = self.latest and self.latest.subject
  if not like or like.file ~= subject.file or like.record.config ~= subject.record.config then
    self.latest = { subject = subject, projected = self:project(subject) }
  end
  return self.latest.projected
end

---@private
---@param subject StatSubject
---@return Projected?
function Projection:project(subject)
  local values = {}
  for i, field in ipairs(self.fields) do
    local is_name = field.key == ".fullname"
    values[i] = is_name and keys.full_name(subject, self.elsewhere)
      or keys.value(subject, field.key)
    if field.order == "fixed" and not field.ranks[values[i]] then return nil end
    notice(field, values[i])
  end
  local id = #values == 1 and values[1] or table.concat(values, "\0")
  if not self.interned[id] then
    self.interned[id], self.met[#self.met + 1] = values, values
  end
  return self.interned[id]
end

---@param value string
---@return number number that sorts last when it is none
local function as_number(value)
  return tonumber(value) or amounts.amount(value) or math.huge
end

---@param field ProjectedField
---@param a string
---@param b string
---@return boolean
local function precedes(field, a, b)
  if field.order == "num" and as_number(a) ~= as_number(b) then
    return as_number(a) < as_number(b)
  end
  if field.order == "num" or field.order == "alpha" then return a < b end
  return field.ranks[a] < field.ranks[b]
end

---@param present table<Projected, any>
---@return Projected[]
function Projection:sorted(present)
  local list = {}
  for _, projected in ipairs(self.met) do
    if present[projected] then list[#list + 1] = projected end
  end
  local function is_before(a, b)
    for i = 1, #a do
      if a[i] ~= b[i] then return precedes(self.fields[i], a[i], b[i]) end
    end
    return false
  end
  -- The order of first appearance is nearly always the right one already.
  for i = 2, #list do
    if is_before(list[i], list[i - 1]) then
      table.sort(list, is_before)
      break
    end
  end
  return list
end

return projection
