-- Rows of text in aligned columns.

local terminal = require "benchlab.terminal"
local text = require "benchlab.core.text"

local grid = {}

---@class GridColumn
---@field label string?
---@field right boolean? aligned to the right, as numbers are

---@alias GridCell string|{ [1]: string, style: Style? }

---Cells are made printable, so a name from any input is safe here.
---@param columns GridColumn[]
---@param rows GridCell[][]
---@param paint Paint?
---@return string[] lines with a header when any column has a label
function grid.lines(columns, rows, paint)
  paint = paint or terminal.plain
  local header, labelled = {}, false
  for c, column in ipairs(columns) do
    header[c], labelled = { column.label or "", style = "dim" }, labelled or column.label ~= nil
  end
  if labelled then rows = table.move(rows, 1, #rows, 2, { header }) end

  local words, widths = {}, {}
  for r, row in ipairs(rows) do
    words[r] = {}
    for c = 1, #columns do
      local cell = row[c] or ""
      words[r][c] = text.printable(type(cell) == "string" and cell or cell[1])
      widths[c] = math.max(widths[c] or 0, text.width(words[r][c]))
    end
  end

  local lines = {}
  for r, row in ipairs(rows) do
    local cells = {}
    for c, column in ipairs(columns) do
      local cell, word = row[c], words[r][c]
      local padding = (" "):rep(widths[c] - text.width(word))
      if type(cell) == "table" and word ~= "" then word = paint(cell.style, word) end
      cells[c] = column.right and padding .. word or word .. padding
    end
    lines[r] = table.concat(cells, "  "):match "^(.*%S)" or ""
  end
  return lines
end

---A plain list under headings, with a line end after each row.
---@param labels string[]
---@param rows GridCell[][]
---@param paint Paint?
---@return string
function grid.text(labels, rows, paint)
  local columns = {}
  for i, label in ipairs(labels) do
    columns[i] = { label = label }
  end
  return table.concat(grid.lines(columns, rows, paint), "\n") .. "\n"
end

return grid
