-- benchlab trace analyze: every section that a trace has the events for.

local catalog = require "benchlab.trace.catalog"
local deliver = require "benchlab.trace.report.outputs"
local failure = require "benchlab.system.failure"
local layout = require "benchlab.trace.report.layout"
local options = require "benchlab.cli.options.trace"
local output = require "benchlab.system.output"
local report = require "benchlab.trace.report"
local rules = require "benchlab.trace.rules"
local terminal = require "benchlab.system.terminal"
local values = require "benchlab.cli.options.values"

---@param parser table
local function configure(parser)
  parser:argument("trace", "A capture's folder, a perf.data, or its .etl files."):args "+"
  options.declare_focus(parser)
  options.declare_window(parser)
  options.declare_symbols(parser)
  parser
    :option(
      "-s --section",
      "Only these sections, with commas between; see 'benchlab trace sections'."
    )
    :argname "LIST"
    :count "*"
  parser:flag("--functions", "Group interrupts by function, not by driver.")
  options.declare_stutter(parser)
  parser
    :option("--explain", "Explain this many of the slowest hitches.", "5")
    :argname "N"
    :convert(values.integer("--explain", 0))
  options.declare_rules(parser)
  options.declare_layout(parser)
  parser:mutex(
    parser
      :option("--presentmon", "PresentMon, to be run over the trace; or a CSV that it made.")
      :argname "PATH",
    parser:flag("--no-presentmon", "Do not look for PresentMon in PRESENTMON and PATH.")
  )
  deliver.declare(parser)
  parser:option("--html", "Write one page with charts, which works offline."):argname "FILE"
  parser:option("--folded", "Write the focus process's stacks, for a flame graph."):argname "FILE"
  parser
    :option("--perfetto", "Write frames, thread states and interrupts for Perfetto.")
    :argname "FILE"
end

---@param args table
---@return integer status
local function run(args)
  deliver.probe(args, args.trace)
  rules.load(args.rules)
  local names = #args.section > 0 and values.split(args.section) or nil
  if names and #names == 0 then
    failure.raise "--section needs names: see 'benchlab trace sections'"
  end
  local sections = report.choose(layout.load(args.layout), names)

  ---@type ReportOptions
  local settings = {
    focus = nil,
    process = args.process,
    functions = args.functions,
    folds_stacks = (args.html or args.folded) ~= nil,
    stutter = args.stutter,
    explain = args.explain,
    presentmon = not args.no_presentmon and args.presentmon,
    shared = {},
  }
  local has_extras = args.html or args.folded or args.perfetto
  local trace =
    options.open(args.trace, args, not has_extras and report.tables_used(sections, settings) or nil)
  if has_extras then
    settings.focus = require("benchlab.trace.focus").choose(trace, args.process)
  end

  local built = report.build(trace, sections, settings)
  deliver.withhold_failed(built, args)
  local can_fold = trace:has "samples" and settings.focus
  if args.folded and can_fold then
    local stacks = require("benchlab.trace.export.folded").text(trace, settings.focus)
    if stacks == "" then output.withhold(args, { "folded" }) end
    if args.folded then output.save(args.folded, stacks) end
  end
  if args.perfetto then
    output.save(args.perfetto, require "benchlab.trace.export.perfetto"(trace))
  end
  if args.html then
    local charts, problem = require("benchlab.trace.report.charts").of_trace(trace, settings)
    report.add_errors(built, settings, problem and "the page's hitches failed: " .. problem)
    output.save(args.html, require "benchlab.format.report.html"(built, args.top, charts))
  end
  local status = deliver.report(built, args)
  for _, reason in ipairs(names and built.absent or {}) do
    terminal.warn(reason)
  end
  if args.folded and not can_fold then
    failure.raise("--folded: %s", catalog.absence(catalog.BY_NAME.samples, trace.info))
  end
  return status
end

---@type Command
return { configure = configure, run = run }
