-- benchlab trace analyze: every section that a trace has the events for.

local DEFAULTS = require "benchlab.trace.report.defaults"
local add = require "benchlab.cli.options.add"
local failure = require "benchlab.system.failure"
local options = require "benchlab.cli.options.trace"
local values = require "benchlab.cli.options.values"

---@param parser table
local function configure(parser)
  parser:argument("trace", "A capture's folder, a perf.data, or its .etl files."):args "+"
  options.declare_focus(parser)
  options.declare_window(parser)
  options.declare_symbols(parser)
  add(
    parser,
    "-s --section LIST",
    "Only these sections, with commas between; see 'benchlab trace sections'."
  ):count "*"
  parser:flag("--functions", "Group interrupts by function, not by driver.")
  options.declare_stutter(parser)
  add(parser, "--explain N", "Explain this many of the slowest hitches.", values.integer, 0):default(
    tostring(DEFAULTS.explain)
  )
  options.declare_rules(parser)
  options.declare_layout(parser)
  parser:mutex(
    add(parser, "--presentmon PATH", "PresentMon, to be run over the trace; or a CSV that it made."),
    parser:flag("--no-presentmon", "Do not look for PresentMon in PRESENTMON and PATH.")
  )
  options.declare_outputs(parser)
  add(parser, "--html FILE", "Write one page with charts, which works offline.")
  add(parser, "--folded FILE", "Write the focus process's stacks, for a flame graph.")
  add(parser, "--perfetto FILE", "Write frames, thread states and interrupts for Perfetto.")
end

---@param args table
---@return integer status
local function run(args)
  args.sections = #args.section > 0 and values.split(args.section) or nil
  if args.sections and #args.sections == 0 then
    failure.raise "--section needs names: see 'benchlab trace sections'"
  end
  args.presentmon = not args.no_presentmon and args.presentmon
  return require "benchlab.trace.report.analyze"(args.trace, args)
end

---@type Command
return { configure = configure, run = run }
