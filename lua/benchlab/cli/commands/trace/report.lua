-- benchlab trace report: the section `dpc` alone.

local deliver = require "benchlab.trace.report.outputs"
local layout = require "benchlab.trace.report.layout"
local options = require "benchlab.cli.options.trace"
local report = require "benchlab.trace.report"

---@type Command
return {
  configure = function(parser)
    parser:argument("trace", "A capture's folder, a perf.data, or its .etl files."):args "+"
    parser:flag("--functions", "Group by function (driver+offset), not by driver.")
    options.declare_window(parser)
    options.declare_symbols(parser)
    options.declare_layout(parser)
    deliver.declare(parser)
  end,

  run = function(args)
    deliver.probe(args, args.trace)
    local sections = report.choose(layout.load(args.layout), { "dpc" })
    local settings = { functions = args.functions, shared = {} }
    local trace = options.open(args.trace, args, report.tables_used(sections, settings))
    local built = report.build(trace, sections, settings)
    table.move(built.absent, 1, #built.absent, #built.warnings + 1, built.warnings)
    return deliver.report(built, args)
  end,
}
