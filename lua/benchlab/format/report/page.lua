-- The frame of every HTML page: one file that works offline, with its style, sortable tables and
-- charts. All text goes through `page.escape` or the page's data, so that it stays text.

local embedded = require "benchlab.core.embedded"
local json = require "benchlab.format.json"
local text = require "benchlab.core.text"

local page = {}

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---@param words any
---@return string html
function page.escape(words)
  return (text.printable(tostring(words)):gsub("[&<>\"']", ENTITIES))
end

---An element that holds only text.
---@param tag string with any attributes, such as 'p class="note"'
---@param words any
---@return string html
function page.element(tag, words)
  return ("<%s>%s</%s>"):format(tag, page.escape(words), tag:match "^%w+")
end

---A table that a click on a heading sorts.
---@param columns GridColumn[]
---@param rows GridCell[][]
---@return string html
function page.table(columns, rows)
  local html = { '<div class="scroll"><table><thead><tr>' }
  for _, column in ipairs(columns) do
    html[#html + 1] = ('<th%s><button type="button">%s</button></th>'):format(
      column.right and ' class="number"' or "",
      page.escape(column.label or "")
    )
  end
  html[#html + 1] = "</tr></thead><tbody>"
  for _, row in ipairs(rows) do
    html[#html + 1] = "<tr>"
    for c, column in ipairs(columns) do
      local cell = type(row[c]) == "table" and row[c] or { row[c] or "" }
      local classes = table.concat(
        { column.right and "number" or "", cell.style or cell.bar and "bar" or "" },
        " "
      )
      local tag = "td"
        .. (classes ~= " " and (' class="%s"'):format(classes) or "")
        .. (cell.value and (' data-value="%s"'):format(json.compact(cell.value)) or "")
        .. (cell.bar and (' style="--share:%d%%"'):format(math.ceil(100 * cell.bar)) or "")
      html[#html + 1] = page.element(tag, cell[1])
    end
    html[#html + 1] = "</tr>\n"
  end
  return table.concat(html) .. "</tbody></table></div>"
end

---@param name string
---@return string
local function asset(name)
  return assert(embedded.read("lua/benchlab/format/report/assets/" .. name))
end

---@return string html
local function dygraphs()
  local licence = assert(embedded.read "dygraphs/copyright")
  local code = assert(embedded.read "dygraphs/dygraph.min.js"):gsub("//# sourceMappingURL=%S*", "")
  local credit = page.element("summary", "Charts by dygraphs: its licence")
  return ('<details class="licence">%s<pre>%s</pre></details>\n<script>%s</script>'):format(
    credit,
    licence:gsub("[^\n]+", page.escape),
    (code:gsub("</script", "<\\/script"))
  )
end

local SKELETON = [[
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>%s</title>
<style>%s</style>
</head>
<body>
<main>
%s
</main>
%s
</body>
</html>
]]

---@class PageParts
---@field title string text
---@field body string html
---@field data any? what its scripts find as `benchlab.data`
---@field scripts string[]? files in assets/, which can use page.js and dygraphs

---@param parts PageParts
---@return string html
function page.document(parts)
  local data = json.compact(parts.data):gsub("<", "\\u003c")
  local tail = {
    parts.scripts and dygraphs() or "",
    ('<script type="application/json" id="data">%s</script>'):format(data),
  }
  for _, name in ipairs { "page.js", table.unpack(parts.scripts or {}) } do
    tail[#tail + 1] = "<script>" .. asset(name) .. "</script>"
  end
  return SKELETON:format(
    page.escape(parts.title),
    asset "page.css",
    parts.body,
    table.concat(tail, "\n")
  )
end

return page
