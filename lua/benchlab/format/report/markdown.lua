-- Writes Markdown in which names stay text: no markup, link, mention or reference.

local text = require "benchlab.core.text"
local wording = require "benchlab.bench.results.wording"

local markdown = {}

---@param words string
---@return string
function markdown.escape(words)
  local escaped = text.printable(words):gsub("[\\`*_~|%[%]!$&<>]", function(mark)
    return ({ ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" })[mark] or ("\\" .. mark)
  end)
  -- No backslash stops GitHub from linking these, but a word joiner does.
  return (escaped:gsub("[@#]", "%0&#8288;"):gsub("://", ":&#8288;//"):gsub("www%.", "www&#8288;."))
end

---@param columns GridColumn[]
---@param rows GridCell[][]
---@return string
function markdown.table(columns, rows)
  local labels, rules = {}, {}
  for i, column in ipairs(columns) do
    labels[i], rules[i] = column.label, column.right and "--:" or ":--"
  end
  local lines = { table.concat(labels, " | "), table.concat(rules, " | ") }
  for _, row in ipairs(rows) do
    local cells = {}
    for i, cell in ipairs(row) do
      local words = markdown.escape(type(cell) == "table" and cell[1] or cell --[[@as string]])
      cells[i] = type(cell) == "table" and cell.style == "red" and "**" .. words .. "**" or words
    end
    lines[#lines + 1] = table.concat(cells, " | ")
  end
  return "| " .. table.concat(lines, " |\n| ") .. " |\n"
end

---@param items string[]
---@return string list after a blank line, or "" for no items
function markdown.list(items)
  local lines = {}
  for i, item in ipairs(items) do
    lines[i] = "- " .. markdown.escape(item) .. "\n"
  end
  return lines[1] and "\n" .. table.concat(lines) or ""
end

---@param write Write
---@param report BenchReport
---@return RunWriter
function markdown.writer(write, report)
  local function finish()
    local columns, rows = wording.overview(report)
    local notes = {}
    for _, result in ipairs(report.results) do
      for _, warning in ipairs(result.warnings) do
        notes[#notes + 1] = result.name .. ": " .. warning
      end
    end
    for _, failed in ipairs(report.failures) do
      notes[#notes + 1] = ("%s failed: %s"):format(failed.name, failed.error)
    end
    write(markdown.table(columns, rows), markdown.list(notes))
    write("\n", markdown.escape(wording.title(report)), "\n")
  end
  return { result = function() end, finish = finish }
end

return markdown
