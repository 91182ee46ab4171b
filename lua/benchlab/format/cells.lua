-- How the values of a table read, for the terminal and the HTML page alike.

local units = require "benchlab.format.units"

local cells = {}

---@type table<Unit, fun(value: number): string>
local BY_UNIT = {
  plain = units.count,
  time = units.time,
  moment = units.moment,
  bytes = units.bytes,
  share = units.percent,
  address = function(value)
    return ("0x%x"):format(math.tointeger(value) or 0)
  end,
  id = tostring,
}

---@param value any
---@param unit Unit?
---@return string
function cells.text(value, unit)
  if value == nil then return units.ABSENT end
  if type(value) ~= "number" or value - value ~= 0 then return tostring(value) end
  return BY_UNIT[unit or "plain"](value)
end

---@param column Column
---@return boolean
function cells.is_numeric(column)
  return column.type == "integer" or column.type == "number" or column.unit ~= "plain"
end

local LONGEST = 72

---Keeps both ends, since a path differs at its end and a stack at its start.
---@param text string
---@return string
local function shorten(text)
  local length = #text > LONGEST and utf8.len(text) or 0
  if length <= LONGEST then return text end
  return text:sub(1, utf8.offset(text, 32) - 1)
    .. "..."
    .. text:sub(utf8.offset(text, 34 - LONGEST))
end

---What `grid.lines` needs to show the first rows of a table.
---@param rows Table
---@param limit integer
---@param labels table<string, string|false>? other headings; false leaves a column out
---@return GridColumn[]
---@return table[][] rows of cells, each with its number as `value`
function cells.grid(rows, limit, labels)
  local shown, headings, lines = {}, {}, {}
  for _, column in ipairs(rows:columns()) do
    local label = (labels or {})[column.name]
    if label ~= false then
      shown[#shown + 1] = column
      headings[#shown] = { label = label or column.name, right = cells.is_numeric(column) }
    end
  end
  for row in rows:take(limit):rows() do
    local line = {}
    for c, column in ipairs(shown) do
      local value = row[column.name]
      line[c] = { shorten(cells.text(value, column.unit)), value = math.type(value) and value }
    end
    lines[#lines + 1] = line
  end
  return headings, lines
end

---The first rows of a report's table. One with a `bar` gets a last column for that.
---@param block Block
---@param top integer
---@return GridColumn[]
---@return GridCell[][]
---@return string? rest words for the rows that are left out
function cells.of_block(block, top)
  local rows = block.rows
  if not rows then return block.columns, block.cells end
  local headings, lines = cells.grid(rows, block.whole and #rows or top, block.labels)
  if block.bar then
    local most = { most = rows:value(("max(%s)"):format(block.bar)) or 0 }
    local shares = rows:values(("%s > 0 and %s / $most or 0"):format(block.bar, block.bar), most)
    headings[#headings + 1] = { label = "" }
    for r, line in ipairs(lines) do
      line[#headings] = { "", bar = shares[r], value = shares[r] }
    end
  end
  local left_out = #rows - #lines
  return headings,
    lines,
    left_out > 0 and ("and %s more (--top N)"):format(units.count(left_out)) or nil
end

return cells
