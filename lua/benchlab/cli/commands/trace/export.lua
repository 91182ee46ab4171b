-- benchlab trace export: one table as CSV.

local catalog = require "benchlab.trace.catalog"
local deliver = require "benchlab.trace.report.outputs"
local failure = require "benchlab.system.failure"
local options = require "benchlab.cli.options.trace"
local session = require "benchlab.cli.prompt.session"

---@type Command
return {
  configure = function(parser)
    parser:argument("trace", "A capture's folder, a perf.data, or its .etl files."):args "+"
    parser
      :option("--table", "Which table; see 'benchlab trace sections'. dpc is interrupts.")
      :argname "NAME"
      :count "1"
    options.declare_window(parser)
    options.declare_symbols(parser)
    parser:option("-o --out", "Write to FILE, not to standard output."):argname "FILE"
  end,

  run = function(args)
    local name = args.table == "dpc" and "interrupts" or args.table
    local problem = catalog.problem { name }
    if problem or not catalog.BY_NAME[name] then failure.raise(problem or "name one table") end
    deliver.probe(args, args.trace)
    local trace = options.open(args.trace, args, { name, "stacks" })
    if not trace:has(name) then
      failure.raise(catalog.absence(catalog.BY_NAME[name], trace.info))
    end
    local rows = trace[name]
    if name == "stacks" then rows = rows:select "stack = self, depth":sort "depth" end
    session.prepare(trace)
    rows:csv(args.out)
  end,
}
