-- Writes a report where it was asked for.

local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"

local outputs = {}

local OUTPUTS = { "out", "json", "csv", "html", "folded", "perfetto" }

---Finds out before the work whether its results can be kept, and that none would replace an input.
---@param request ReportRequest
---@param inputs string[]
function outputs.probe(request, inputs)
  output.probe_all(request, OUTPUTS, inputs)
end

---A report of which every section failed goes to no file.
---@param built Report
---@param request ReportRequest
function outputs.withhold_failed(built, request)
  for _, sheet in ipairs(built.sheets) do
    if not sheet.errors[1] then return end
  end
  if built.sheets[1] then output.withhold(request, OUTPUTS) end
end

---@param built Report
---@param request ReportRequest
---@param format string? of the JSON, when it is not a trace's report
---@return integer status
function outputs.write(built, request, format)
  outputs.withhold_failed(built, request)
  if request.json then
    output.save(
      request.json,
      require "benchlab.format.report.json"(built, format or "benchlab-trace")
    )
  end

  local is_taken = request.json == "-"
    or request.html == "-"
    or request.folded == "-"
    or request.perfetto == "-"
  if request.out or not is_taken then
    local path = request.out or "-"
    local paint = path == "-" and terminal.painter(io.stdout) or terminal.plain
    output.save(path, (require "benchlab.format.report.text"(built, request.top, paint)))
  end

  local status = 0
  for _, warning in ipairs(built.warnings) do
    terminal.warn(warning)
  end
  for _, sheet in ipairs(built.sheets) do
    for _, message in ipairs(sheet.errors) do
      terminal.error(message)
      status = 2
    end
  end
  return status
end

return outputs
