-- Lays a table out as benchstat does.

local scale = require "benchlab.bench.benchstat.scale"
local text = require "benchlab.core.text"

local stat_text = {}

local SUPERSCRIPTS = { [0] = "⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹" }

---The parts of a cell, each with what goes before it.
local PARTS = {
  { margin = "", right = true }, -- the centre
  { margin = " ± ", right = true },
  { margin = " " }, -- footnotes
  { margin = "  ", right = true }, -- the change
  { margin = " " }, -- its test
  { margin = " " }, -- footnotes
}
for _, part in ipairs(PARTS) do
  part.width = text.width(part.margin)
end
local CENTER, CHANGE = 1, 4
local VS_BASE = "  vs base"

---Runs of spaces, by their length.
local SPACES = setmetatable({}, {
  __index = function(known, length)
    known[length] = (" "):rep(length)
    return known[length]
  end,
})

---@param words string
---@return integer
local function width_of(words)
  return text.width(text.printable(words))
end

---@param words string
---@param width integer
---@param share_before number of the spare room
---@return string
local function padded(words, width, share_before)
  local spare = width - width_of(words)
  local before = math.floor(spare * share_before)
  return SPACES[before] .. text.printable(words) .. SPACES[spare - before]
end

---@param footnotes table lines in order, and each note's mark by its text
---@param notes string[]
---@return string? marks
local function mark(footnotes, notes)
  if not notes[1] then return nil end
  if not notes[2] and footnotes[notes[1]] then return footnotes[notes[1]] end
  local marks = {}
  for i, note in ipairs(notes) do
    if not footnotes[note] then
      footnotes[note] = tostring(#footnotes + 1):gsub("%d", function(digit)
        return SUPERSCRIPTS[tonumber(digit)]
      end)
      footnotes[#footnotes + 1] = footnotes[note] .. " " .. text.printable(note)
    end
    marks[i] = footnotes[note]
  end
  return table.concat(marks, " ")
end

---@param cell StatCell?
---@return number size of its centre; infinite if that is 0 or missing, and so needs no digits
local function size_of(cell)
  local center = cell and cell.center
  return center and center ~= 0 and math.abs(center) or math.huge
end

---A row's centres share one scale, except the geomeans.
---@param row StatRow
---@param made StatTable
---@param prefixes Prefixes
---@param footnotes table
---@return table<integer, string>[] parts of each column, with gaps
local function parts_of(row, made, prefixes, footnotes)
  local parts, least = {}, math.huge
  for c = 1, #made.columns do
    least = math.min(least, size_of(row.cells[c]))
  end
  for c = 1, #made.columns do
    local cell = row.cells[c]
    local smallest = row == made.geomean and size_of(cell) or least
    parts[c] = not cell and {}
      or {
        cell.center and scale.format(cell.center, smallest < math.huge and smallest or 1, prefixes),
        cell.range,
        mark(footnotes, cell.notes),
        cell.delta,
        cell.test and "(" .. cell.test .. ")",
        mark(footnotes, cell.delta_notes),
      }
  end
  return parts
end

---@param widths integer[]
---@param from integer
---@param to integer
---@return integer
local function sum(widths, from, to)
  local total = 0
  for i = from, to do
    total = total + widths[i]
  end
  return total
end

---@param body table<integer, string>[][]
---@param made StatTable
---@return integer[][] widths of each column's parts, with their margins
local function measure(body, made)
  local all = {}
  for c, column in ipairs(made.columns) do
    local widths = {}
    for p, kind in ipairs(PARTS) do
      local widest = 0
      for r = 1, #body do
        local part = body[r][c][p]
        -- A text is never wider than its length in bytes.
        if part and #part > widest then widest = math.max(widest, text.width(part)) end
      end
      widths[p] = widest > 0 and kind.width + widest or 0
    end
    local function stretch(from, to, width)
      widths[from] = widths[from] + math.max(0, width - sum(widths, from, to))
    end
    stretch(CENTER, CHANGE - 1, width_of(made.unit))
    stretch(CHANGE, #PARTS, c > 1 and #VS_BASE or 0)
    for _, value in ipairs(column) do
      stretch(CENTER, #PARTS, width_of(value))
    end
    all[c] = widths
  end
  return all
end

---A line for each key of the columns, where neighbours with the same values share a heading.
---@param made StatTable
---@param widths integer[][]
---@return string[][] lines of cells
local function headings(made, widths)
  local lines, units = {}, {}
  for level = 1, #made.columns[1] do
    local cells, width = {}, 0
    for c, column in ipairs(made.columns) do
      local following = made.columns[c + 1]
      width = width + sum(widths[c], CENTER, #PARTS)
      if
        following
        and table.concat(following, "\0", 1, level) == table.concat(column, "\0", 1, level)
      then
        width = width + 3
      else
        cells[#cells + 1], width = padded(column[level], width, 0.5), 0
      end
    end
    lines[level] = cells
  end
  for c, each in ipairs(widths) do
    units[c] = padded(made.unit, sum(each, CENTER, CHANGE - 1), 0.5)
      .. padded(c > 1 and VS_BASE or "", sum(each, CHANGE, #PARTS), 0)
  end
  lines[#lines + 1] = units
  return lines
end

---@param label string padded
---@param columns table<integer, string>[]
---@param widths integer[][]
---@param pieces string[] room to work in
---@return string
local function line_of(label, columns, widths, pieces)
  local count, owed = 1, 0
  pieces[1] = label
  for c = 1, #columns do
    local parts, room = columns[c], widths[c]
    owed = owed + 3
    for p = 1, #PARTS do
      local part, kind = parts[p], PARTS[p]
      if part then
        local spare = room[p] - kind.width - text.width(part)
        local before = kind.right and spare or 0
        pieces[count + 1], pieces[count + 2] = SPACES[owed] .. kind.margin .. SPACES[before], part
        count, owed = count + 2, spare - before
      else
        owed = owed + room[p]
      end
    end
  end
  return count > 1 and table.concat(pieces, "", 1, count) or label:match "^.*%S" or ""
end

---@param write Write
---@param made StatTable
local function write_table(write, made)
  local rows, body, footnotes, label_width = table.move(made.rows, 1, #made.rows, 1, {}), {}, {}, 0
  rows[#rows + 1] = #rows > 1 and made.geomean or nil
  local prefixes = scale.prefixes(made.unit)
  for r, row in ipairs(rows) do
    body[r] = parts_of(row, made, prefixes, footnotes)
    label_width = math.max(label_width, width_of(row.label))
  end
  local widths, pieces = measure(body, made), {}
  for _, cells in ipairs(headings(made, widths)) do
    write((" "):rep(label_width), " │ ", table.concat(cells, " │ "), " │\n")
  end
  for r, row in ipairs(rows) do
    write(line_of(padded(row.label, label_width, 0), body[r], widths, pieces), "\n")
  end
  for _, line in ipairs(footnotes) do
    write(line, "\n")
  end
end

---@param write Write
---@param tables StatTable[]
function stat_text.write(write, tables)
  for i, made in ipairs(tables) do
    write(i > 1 and "\n" or "")
    for _, line in ipairs(made.heading) do
      write(text.printable(line), "\n")
    end
    write_table(write, made)
  end
end

return stat_text
