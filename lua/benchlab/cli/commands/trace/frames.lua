-- benchlab trace frames: the section `frames`, for a trace or a frame log.

local catalog = require "benchlab.trace.catalog"
local deliver = require "benchlab.trace.report.outputs"
local failure = require "benchlab.system.failure"
local input = require "benchlab.trace.report.frame_input"
local new_sheet = require "benchlab.format.report.sheet"
local options = require "benchlab.cli.options.trace"
local output = require "benchlab.system.output"
local rules = require "benchlab.trace.rules"
local summary = require "benchlab.trace.frames.summary"

---@type Command
return {
  configure = function(parser)
    parser:argument(
      "file",
      "A trace, or a log of PresentMon, OCAT, FrameView, CapFrameX, MangoHud or Fraps. It may be "
        .. "in a .gz or .zip; - is standard input."
    )
    options.declare_focus(parser)
    options.declare_window(parser)
    options.declare_stutter(parser)
    options.declare_rules(parser)
    deliver.declare(parser, 40)
    parser:option("--html", "Write one page with a chart, which works offline."):argname "FILE"
  end,

  run = function(args)
    deliver.probe(args, { args.file })
    rules.load(args.rules)
    local opened = input.open(args.file, args)
    if opened.trace and not opened.trace:has "frames" then
      failure.raise("%s: %s", args.file, catalog.absence(catalog.BY_NAME.frames, opened.trace.info))
    end
    local sheet = new_sheet("frames", "Frames")
    summary.write(sheet, opened.streams, args.stutter)
    if opened.trace and opened.trace.info.approximate_gpu then
      sheet:warn(summary.APPROXIMATE_GPU)
    end
    local built =
      { source = args.file, sheets = { sheet }, warnings = opened.warnings, absent = {} }
    if args.html then
      local charts = require("benchlab.trace.report.charts").of_stream(opened.streams[1])
      output.save(args.html, require "benchlab.format.report.html"(built, args.top, charts))
    end
    return deliver.report(built, args)
  end,
}
