-- The values of a log that cannot be true, gathered into one warning for each column and reason.

local units = require "benchlab.format.units"

---@class Omissions
---@field source LogSource
---@field [integer] Omission
---@field by_kind table<string, Omission>
local Omissions = {}
Omissions.__index = Omissions

---@class Omission
---@field what string
---@field why string
---@field count integer
---@field first { line: integer, value: number }[]

local MOST_NAMED = 10

---@param rows Table of a stream, with `row`
---@param what string the column's name, in the file's words
---@param value string an expression for what the cell says
---@param why string follows the value, and ends with what is left out
function Omissions:add(rows, what, value, why)
  if #rows == 0 then return end
  local found = self.by_kind[what .. why] or { what = what, why = why, count = 0, first = {} }
  if found.count == 0 then
    self.by_kind[what .. why], self[#self + 1] = found, found
  end
  found.count = found.count + #rows
  for row in rows:take(MOST_NAMED):select("line = row.line, value = " .. value):rows() do
    found.first[#found.first + 1] = { line = row.line, value = row.value }
  end
end

---@param found Omission
---@param noun string
---@return string
local function others(found, noun)
  if found.count == 1 then return "" end
  local lines = {}
  for i = 2, math.min(found.count, MOST_NAMED) do
    lines[i - 1] = found.first[i].line
  end
  return ("; likewise %s %s%s"):format(
    found.count == 2 and noun or noun .. "s",
    table.concat(lines, ", "),
    found.count > MOST_NAMED and (" and %s more"):format(units.count(found.count - MOST_NAMED))
      or ""
  )
end

---@param warnings string[] is added to
function Omissions:warn(warnings)
  local source = self.source
  for _, found in ipairs(self) do
    table.sort(found.first, function(a, b)
      return a.line < b.line
    end)
    local first = found.first[1]
    local place = source.is_json
        and ("%s, run %d, frame %d"):format(source.path, source.run or 1, first.line)
      or ("%s:%d"):format(source.path, first.line)
    warnings[#warnings + 1] = ("%s: %s is %s, %s%s"):format(
      place,
      found.what,
      (("%.10g"):format(first.value):gsub(",", ".")),
      found.why,
      others(found, source.is_json and "frame" or "line")
    )
  end
end

---@param source LogSource
---@return Omissions
return function(source)
  return setmetatable({ source = source, by_kind = {} }, Omissions)
end
