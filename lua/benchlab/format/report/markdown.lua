-- A report as Markdown, in which names stay text: no markup, link, mention or reference.

local cells = require "benchlab.format.cells"
local text = require "benchlab.core.text"

---@param words string
---@return string
local function escape(words)
  local escaped = text.printable(words):gsub("[\\`*_~|%[%]!$&<>]", function(mark)
    return ({ ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" })[mark] or ("\\" .. mark)
  end)
  -- No backslash stops GitHub from linking these, but a word joiner does.
  return (escaped:gsub("[@#]", "%0&#8288;"):gsub("://", ":&#8288;//"):gsub("www%.", "www&#8288;."))
end

---@param columns GridColumn[]
---@param rows GridCell[][]
---@return string
local function table_of(columns, rows)
  local labels, rules = {}, {}
  for i, column in ipairs(columns) do
    labels[i], rules[i] = column.label, column.right and "--:" or ":--"
  end
  local lines = { table.concat(labels, " | "), table.concat(rules, " | ") }
  for _, row in ipairs(rows) do
    local texts = {}
    for i, cell in ipairs(row) do
      local words = escape(type(cell) == "table" and cell[1] or cell --[[@as string]])
      texts[i] = type(cell) == "table" and cell.style == "red" and "**" .. words .. "**" or words
    end
    lines[#lines + 1] = table.concat(texts, " | ")
  end
  return "| " .. table.concat(lines, " |\n| ") .. " |\n"
end

---@param built Report whose sheets hold tables and notes
---@param top integer rows of a table
---@return string body
---@return string footer
return function(built, top)
  local paragraphs, items = { built.source ~= "" and escape(built.source) .. "\n" or nil }, {}
  local function end_list()
    paragraphs[#paragraphs + 1], items = items[1] and table.concat(items), {}
  end
  for _, sheet in ipairs(built.sheets) do
    for _, block in ipairs(sheet.blocks) do
      local columns, rows = cells.of_block(block, top)
      if rows then
        end_list()
        paragraphs[#paragraphs + 1] = table_of(columns, rows)
      else
        items[#items + 1] = ("- %s\n"):format(escape(block.text))
      end
    end
  end
  end_list()
  for i, warning in ipairs(built.warnings) do
    items[i] = ("- %s\n"):format(escape(warning))
  end
  end_list()
  local footer = built.footer
  local label = footer and footer.label and ("**%s:** "):format(footer.label) or ""
  return table.concat(paragraphs, "\n"),
    footer and "\n" .. label .. escape(footer.text) .. "\n" or ""
end
