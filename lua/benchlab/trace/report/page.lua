-- The page of a trace or a frame log: its report, between a timeline and a flame graph.

local html = require "benchlab.format.report.html"
local new_report = require "benchlab.format.report"

local NO_VERDICT = "There are no frames here to judge; the sections say where the time went."
local HOW_TO_ZOOM = "Drag to zoom, shift-drag to pan, double-click to see it all."

---@param built Report
---@param top integer rows of a table
---@param charts Charts
---@return string
return function(built, top, charts)
  local paged = new_report(built.source, built.warnings)
  local timeline = paged:add_sheet()
  timeline:conclude(NO_VERDICT)
  if #charts.charts > 0 then
    timeline:chart "timeline"
    timeline:note(HOW_TO_ZOOM .. (#charts.slow > 0 and " Click a spike for its details." or ""))
    timeline:chart "frame"
  end
  for _, sheet in ipairs(built.sheets) do
    table.insert(paged.sheets, sheet)
    if sheet.verdict then timeline.verdict = nil end
  end
  if charts.flame then
    local flame = paged:add_sheet("flame-graph", "Flame graph")
    flame:note "The focus process's samples, callers on top. Click a function to zoom."
    flame:chart "flame"
  end
  return html(paged, {
    heading = charts.simulated and "A simulated trace: " .. built.source or nil,
    top = top,
    data = charts,
    scripts = { "timeline.js", "flame.js" },
  })
end
