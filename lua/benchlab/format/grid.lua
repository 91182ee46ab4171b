-- Rows of text in aligned columns.

local terminal = require "benchlab.system.terminal"
local text = require "benchlab.core.text"

local grid = {}

---@class GridColumn
---@field label string?
---@field right boolean? aligned to the right, as numbers are

---In a page, `value` is what a column sorts by, and `bar` a fraction to draw behind the text.
---@alias GridCell string|{ [1]: string, style: Style?, value: number?, bar: number? }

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

  -- Of every cell, row after row.
  local words, taken, count = {}, {}, 0
  local widths = {}
  for _, row in ipairs(rows) do
    for c = 1, #columns do
      local cell = row[c] or ""
      local word = text.printable(type(cell) == "string" and cell or cell[1])
      local width = text.width(word)
      count = count + 1
      words[count], taken[count] = word, width
      if width >= (widths[c] or 0) then widths[c] = width end
    end
  end

  local lines, cells, paddings = {}, {}, {}
  for r, row in ipairs(rows) do
    for c = 1, #columns do
      local at = (r - 1) * #columns + c
      local cell, word, spare = row[c], words[at], widths[c] - taken[at]
      local padding = paddings[spare] or (" "):rep(spare)
      paddings[spare] = padding
      if type(cell) == "table" and word ~= "" then word = paint(cell.style, word) end
      cells[c] = columns[c].right and padding .. word or word .. padding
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
