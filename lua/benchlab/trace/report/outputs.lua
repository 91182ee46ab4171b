-- The options that say where a report goes, and sending it there.

local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"
local values = require "benchlab.cli.options.values"

local deliver = {}

---@param parser table
---@param top integer? rows of a table, unless --top says
function deliver.declare(parser, top)
  parser
    :option("--top", "Show at most N rows of a table. JSON has them all.", tostring(top or 15))
    :argname "N"
    :convert(values.integer("--top", 1))
  parser:option("-o --out", "Write the text to FILE."):argname "FILE"
  parser
    :option("--json", "Write JSON to FILE; - is standard output, instead of the text.")
    :argname "FILE"
end

local OUTPUTS = { "out", "json", "csv", "html", "folded", "perfetto" }

---Finds out before the work whether its results can be kept, and that none would replace an input.
---@param args table
---@param inputs string[]
function deliver.probe(args, inputs)
  output.probe_all(args, OUTPUTS, inputs)
end

---A report of which every section failed goes to no file.
---@param built Report
---@param args table
function deliver.withhold_failed(built, args)
  for _, sheet in ipairs(built.sheets) do
    if not sheet.errors[1] then return end
  end
  if built.sheets[1] then output.withhold(args, OUTPUTS) end
end

---@param built Report
---@param args table
---@param format string? of the JSON, when it is not a trace's report
---@return integer status
function deliver.report(built, args, format)
  deliver.withhold_failed(built, args)
  if args.json then output.save(args.json, require "benchlab.format.report.json"(built, format)) end

  local is_taken = args.json == "-"
    or args.html == "-"
    or args.folded == "-"
    or args.perfetto == "-"
  if args.out or not is_taken then
    local path = args.out or "-"
    local paint = path == "-" and terminal.painter(io.stdout) or terminal.plain
    output.save(path, require "benchlab.format.report.text"(built, args.top, paint))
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

return deliver
