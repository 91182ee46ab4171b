-- benchlab trace query: a line or a script, with the trace as `tr`.

local deliver = require "benchlab.trace.report.outputs"
local failure = require "benchlab.system.failure"
local options = require "benchlab.cli.options.trace"
local output = require "benchlab.system.output"
local query = require "benchlab.format.query"
local scripts = require "benchlab.script"
local session = require "benchlab.cli.prompt.session"
local values = require "benchlab.cli.options.values"

---@param args table
---@return fun(globals: table): any
local function prepare(args)
  if (args.execute == nil) == (args.script == nil) then
    failure.raise(
      "give either -e CODE or a script (%s)",
      table.concat(scripts.embedded_names "query", ", ")
    )
  end
  local script = args.script and failure.check(scripts.find("query", args.script))
  return function(globals)
    if not script then return failure.check(session.compile(args.execute, "query", globals))() end
    globals.arg = table.move(args.arg, 1, #args.arg, 1, { [0] = args.script })
    return scripts.run(script, globals, table.unpack(args.arg))
  end
end

---@type Command
return {
  configure = function(parser)
    parser:argument("trace", "A capture's folder, a perf.data or an .etl file.")
    parser
      :argument(
        "script",
        "A Lua file, or one of: " .. table.concat(scripts.embedded_names "query", ", ") .. "."
      )
      :args "?"
    parser
      :argument("arg", "The script's arguments; put -- before any that starts with a dash.")
      :args "*"
    parser:option("-e --execute", "Lua code, such as 'tr.frames:sort \"-dur\"'."):argname "CODE"
    options.declare_window(parser)
    options.declare_symbols(parser)
    parser
      :option("--top", "Print at most N rows of a table, not all.")
      :argname "N"
      :convert(values.integer("--top", 1))
    parser:option("--csv", "Write the resulting table as CSV; - is standard output."):argname "FILE"
    parser:option("--json", "Write the result as JSON; - is standard output."):argname "FILE"
  end,

  run = function(args)
    local run = prepare(args)
    deliver.probe(args, { args.trace })
    local results = table.pack(run(session.globals(options.open(args.trace, args))))
    if args.csv and not query.is_table(results[1]) then
      failure.raise "--csv needs a query that returns a table"
    end
    if args.csv then results[1]:csv(args.csv) end
    if args.json then output.save(args.json, require("benchlab.format.json").encode(results[1])) end
    if not args.csv and not args.json then session.show(results, args.top) end
  end,
}
