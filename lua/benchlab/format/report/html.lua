-- A report as one HTML page: the verdict, the charts, the sections, and a flame graph.

local cells = require "benchlab.format.cells"
local page = require "benchlab.format.report.page"
local units = require "benchlab.format.units"

local element = page.element

---@param block Block
---@param top integer
---@return string html
local function table_of(block, top)
  local total = #block.rows
  local title = block.title and element("h4", block.title) or ""
  if total == 0 then
    return block.empty and title .. element('p class="note"', block.empty) or ""
  end

  local headings, rows = cells.grid(block.rows, block.whole and total or top, block.labels)
  local shares = block.bar and cells.shares(block.rows, block.bar)
  for r, row in ipairs(rows) do
    row[#headings + 1] = shares and { "", bar = shares[r], value = shares[r] }
  end
  headings[#headings + 1] = shares and { label = "", right = true }
  local rest = #rows < total
    and element('p class="note"', ("and %s more (--top N)"):format(units.count(total - #rows)))
  return title .. page.table(headings, rows) .. (rest or "")
end

local TAGS = { heading = "h3", note = 'p class="note"', warning = 'p class="warning"' }

---@param block Block
---@param top integer
---@return string html
local function block_of(block, top)
  if block.kind == "table" then return table_of(block, top) end
  if block.kind ~= "facts" then return element(TAGS[block.kind], block.text) end
  local html = {}
  for i, fact in ipairs(block.facts) do
    html[i] = element("dt", fact[1]) .. element("dd", fact[2])
  end
  return "<dl>" .. table.concat(html) .. "</dl>"
end

---A later section's verdict is the more particular, so it comes first.
---@param built Report
---@param charts Charts
---@return string[] html
local function opening(built, charts)
  local html = {}
  for _, sheet in ipairs(built.sheets) do
    if sheet.verdict then table.insert(html, 1, element('p class="verdict"', sheet.verdict)) end
  end
  html[1] = html[1]
    or element(
      'p class="verdict"',
      "There are no frames here to judge; the sections say where the time went."
    )
  table.insert(
    html,
    1,
    element("h1", (charts.simulated and "A simulated trace: " or "") .. built.source)
  )
  for _, warning in ipairs(require("benchlab.trace.report").warnings(built)) do
    html[#html + 1] = element('p class="warning"', warning)
  end
  return html
end

---@param built Report
---@param top integer rows of a table
---@param charts Charts
---@return string
return function(built, top, charts)
  local html, links, sections = opening(built, charts), {}, {}
  if #charts.charts > 0 then
    html[#html + 1] = '<div id="timeline"></div>'
    local advice = "Drag to zoom, shift-drag to pan, double-click to see it all."
    html[#html + 1] = element(
      'p class="note"',
      advice .. (#charts.slow > 0 and " Click a spike for its details." or "")
    )
    html[#html + 1] = '<div id="frame" class="panel" hidden></div>'
  end

  ---@param name string
  ---@param title string
  local function begin_section(name, title)
    links[#links + 1] = element(('a href="#section-%s"'):format(name), title)
    sections[#sections + 1] = element(('h2 id="section-%s"'):format(name), title)
  end
  for _, sheet in ipairs(built.sheets) do
    begin_section(sheet.name, sheet.title)
    for _, block in ipairs(sheet.blocks) do
      sections[#sections + 1] = block_of(block, top)
    end
  end
  if charts.flame then
    begin_section("flame-graph", "Flame graph")
    sections[#sections + 1] = element(
      'p class="note"',
      "The focus process's samples, callers on top. Click a function to zoom."
    )
    sections[#sections + 1] = '<div id="flame"></div>'
  end

  return page.document {
    title = "benchlab: " .. built.source,
    body = ("%s\n<nav>%s</nav>\n%s"):format(
      table.concat(html, "\n"),
      table.concat(links),
      table.concat(sections, "\n")
    ),
    data = charts,
    scripts = { "timeline.js", "flame.js" },
  }
end
