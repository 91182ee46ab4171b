-- Writes tables as benchstat's CSV: exact values in base units, and notes on standard error, each
-- with the spreadsheet's name for its cell.

local csv = require "benchlab.bench.results.write.csv"
local terminal = require "benchlab.system.terminal"
local text = require "benchlab.core.text"

local stat_csv = {}

---@param index integer from 1
---@return string letters
local function column_name(index)
  if index == 0 then return "" end
  return column_name((index - 1) // 26) .. string.char(("A"):byte() + (index - 1) % 26)
end

---@param label string
---@param made StatTable
---@param fields_of fun(column: integer, at: integer): string[] its four, of which the base has two
---@return string[]
local function line_of(label, made, fields_of)
  local line = { csv.text(label, ",") }
  for c = 1, #made.columns do
    local fields = fields_of(c, #line + 1)
    for i = 1, c == 1 and 2 or 4 do
      line[#line + 1] = fields[i] or ""
    end
  end
  return line
end

---@param write Write
---@param tables StatTable[]
function stat_csv.write(write, tables)
  local written = 0
  local function emit(line)
    write(table.concat(line, ","), "\n")
    written = written + 1
  end
  local function note(at, notes)
    for _, words in ipairs(notes) do
      terminal.note(("%s%d: %s"):format(column_name(at), written + 1, words))
    end
  end
  local function emit_row(made, row)
    emit(line_of(row.label, made, function(c, at)
      local cell = row.cells[c] or { notes = {}, delta_notes = {} }
      note(at, cell.notes)
      note(at + 2, cell.delta_notes)
      return { cell.center and text.exact(cell.center), cell.range, cell.delta, cell.test }
    end))
  end

  for i, made in ipairs(tables) do
    if i > 1 then emit {} end
    for _, line in ipairs(made.heading) do
      emit { csv.text(line, ",") }
    end
    for level = 1, #made.columns[1] do
      emit(line_of("", made, function(c)
        return { csv.text(made.columns[c][level], ",") }
      end))
    end
    emit(line_of("", made, function()
      return { csv.text(made.unit, ","), "CI", "vs base", "P" }
    end))
    for _, row in ipairs(made.rows) do
      emit_row(made, row)
    end
    emit_row(made, made.geomean)
  end
end

return stat_csv
