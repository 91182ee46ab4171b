-- benchlab convert: any tool's results as Go's format or as our report.

local add = require "benchlab.cli.options.add"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local results = require "benchlab.bench.results"
local terminal = require "benchlab.system.terminal"
local values = require "benchlab.cli.options.values"

---@param from ResultSet
---@return string
local function as_report(from)
  local original = from.report and not from.warnings[1] and files.read_text(from.path)
  if original and original:find "%S" then return original end
  local report, warnings = require("benchlab.bench.results.records").report(from)
  for _, warning in ipairs(warnings) do
    terminal.warn(warning)
  end
  return json.encode(report)
end

---@type Command
return {
  configure = function(parser)
    parser:argument(
      "input",
      "Results of benchlab, Go, Google Benchmark, hyperfine, Criterion or libtest."
    )
    add(parser, "--format NAME", "go or json.", values.choice, { "go", "json" }):default "go"
    add(parser, "-o --output FILE", "Save it there."):default "-"
  end,

  run = function(args)
    local from = results.load(args.input)
    if not from.records[1] and output.is_file(args.output) then
      failure.raise("%s is not written: there is no result", args.output)
    end
    output.save(args.output, args.format == "json" and as_report(from) or function(write)
      require("benchlab.bench.results.write.go").write(write, from)
    end)
  end,
}
