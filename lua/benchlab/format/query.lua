-- Tables: making them from Lua values, and how they print and save. The queries themselves are
-- benchlab.core.table.

local cells = require "benchlab.format.cells"
local engine = require "benchlab.core.table"
local fields = require "benchlab.format.fields"
local grid = require "benchlab.format.grid"
local units = require "benchlab.format.units"

local query = {}

---@class Table
local Table = engine.methods

local ROWS_PRINTED = 20

---@param value any
---@return boolean
function query.is_table(value)
  return getmetatable(value) == engine.metatable
end

---A table of the given rows. `columns` lists names, each with an optional unit, as in
---"ts:moment, dur:time, name". Without it they are the rows' keys, sorted.
---@param rows table<string, any>[]
---@param columns string?
---@return Table
function query.table(rows, columns)
  if not columns then
    local keys = {}
    for _, row in ipairs(rows) do
      for key in pairs(row) do
        keys[key] = true
      end
    end
    columns = table.concat(fields.names(keys), ","):gsub("%f[%w_]ts%f[^%w_]", "ts:moment")
    columns = columns:gsub("%f[%w_]dur%f[^%w_]", "dur:time")
  end
  local list = {}
  for name, unit in columns:gmatch "([^,:%s]+):?(%a*)" do
    local values = {}
    for r, row in ipairs(rows) do
      values[r] = row[name]
    end
    list[#list + 1] = { name = name, unit = unit ~= "" and unit or nil, values = values }
  end
  return engine.from_columns(list, #rows)
end

---@return Table columns with their types, units and meanings
function Table:describe()
  local columns = self:columns()
  for _, column in ipairs(columns) do
    if column.unit == "plain" then column.unit = nil end
  end
  return query.table(columns, "name, type, unit, help")
end

---@param limit integer? how many rows; all of them when nil
---@param paint Paint?
---@return string text
function Table:format(limit, paint)
  local headings, rows = cells.grid(self, limit or #self)
  local lines = grid.lines(headings, rows, paint)
  if #rows < #self or #self == 0 then
    local shown = #self > 0 and ("the first %d of "):format(#rows) or ""
    lines[#lines + 1] = ("(%s%s)"):format(shown, units.counted(#self, "row"))
  end
  return table.concat(lines, "\n")
end

---Saves the table as CSV.
---@param path string? standard output when nil or "-"
function Table:csv(path)
  require("benchlab.system.output").save(path or "-", function(write)
    self:write(write)
  end)
end

---@param rows Table
---@return string
function engine.metatable.__tostring(rows)
  return rows:format(ROWS_PRINTED)
end

---@param rows Table
---@param indent string?
---@return string
function engine.metatable.__tojson(rows, indent)
  if #rows == 0 then return "[]" end
  local chunks = {}
  rows:write(function(text)
    chunks[#chunks + 1] = text
  end, indent and ",\n  " .. indent or ",")
  return "[" .. table.concat(chunks):sub(2) .. (indent and "\n" .. indent or "") .. "]"
end

query.ROWS_PRINTED = ROWS_PRINTED

setmetatable(Table, {
  __index = function(_, name)
    error(fields.unknown("method", name, fields.names(Table)), 3)
  end,
})

return query
