-- Lays a table out as benchstat does.

local scale = require "benchlab.stat.scale"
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
local CENTER, CHANGE = 1, 4
local VS_BASE = "  vs base"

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
  return (" "):rep(before) .. text.printable(words) .. (" "):rep(spare - before)
end

---@param footnotes table lines in order, and each note's mark by its text
---@param notes string[]
---@return string marks
local function mark(footnotes, notes)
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

---A row's centres share one scale, except the geomeans.
---@param row StatRow
---@param made StatTable
---@param footnotes table
---@return string[][] parts of each column
local function parts_of(row, made, footnotes)
  local centers, parts = {}, {}
  for _, cell in pairs(row.cells) do
    centers[#centers + 1] = cell.center
  end
  for c = 1, #made.columns do
    local cell = row.cells[c] or { notes = {}, delta_notes = {} }
    local format = scale.common(row == made.geomean and { cell.center } or centers, made.unit)
    parts[c] = {
      cell.center and format(cell.center) or "",
      cell.range or "",
      mark(footnotes, cell.notes),
      cell.delta or "",
      cell.test and "(" .. cell.test .. ")" or "",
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

---@param body string[][][]
---@param made StatTable
---@return integer[][] widths of each column's parts, with their margins
local function measure(body, made)
  local all = {}
  for c, column in ipairs(made.columns) do
    local widths = { 0, 0, 0, 0, 0, 0 }
    for _, row in ipairs(body) do
      for p, part in ipairs(row[c]) do
        if part ~= "" then widths[p] = math.max(widths[p], width_of(PARTS[p].margin .. part)) end
      end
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

---@param write Write
---@param made StatTable
local function write_table(write, made)
  local rows, body, footnotes, label_width = table.move(made.rows, 1, #made.rows, 1, {}), {}, {}, 0
  rows[#rows + 1] = #rows > 1 and made.geomean or nil
  for r, row in ipairs(rows) do
    body[r] = parts_of(row, made, footnotes)
    label_width = math.max(label_width, width_of(row.label))
  end
  local widths = measure(body, made)
  for _, cells in ipairs(headings(made, widths)) do
    write((" "):rep(label_width), " │ ", table.concat(cells, " │ "), " │\n")
  end
  for r, row in ipairs(rows) do
    local line = { padded(row.label, label_width, 0) }
    for c, parts in ipairs(body[r]) do
      line[#line + 1] = "   "
      for p, part in ipairs(parts) do
        local margin = part ~= "" and PARTS[p].margin or ""
        line[#line + 1] = margin
          .. padded(part, widths[c][p] - width_of(margin), PARTS[p].right and 1 or 0)
      end
    end
    write(table.concat(line):match "^.*%S" or "", "\n")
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
