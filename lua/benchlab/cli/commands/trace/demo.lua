-- benchlab trace demo: something to try the analysis on, on any machine.

local add = require "benchlab.cli.options.add"
local analyze = require "benchlab.trace.report.analyze"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local game = require "benchlab.trace.simulate.game"
local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"

---@type Command
return {
  configure = function(parser)
    add(parser, "--out-dir DIR", "The folder for the trace and its page."):default "traces"
    add(parser, "--html FILE", "Where the page goes, if not beside the trace.")
    add(parser, "--json FILE", "Write the report as JSON too; - is standard output.")
  end,

  run = function(args)
    failure.check(files.make_folder(args.out_dir))
    local trace = args.out_dir .. "/simulated-demo.etl"
    local page = args.html or args.out_dir .. "/simulated-demo.html"
    output.save(trace, function(write)
      game.play(write, { frames = 1200, stalls = game.touring(120) })
    end)

    local status = analyze({ trace }, {
      sections = not args.json and { "overview", "frames", "explain", "processes" } or nil,
      presentmon = false,
      explain = 3,
      top = 10,
      html = page,
      json = args.json,
    })
    terminal.note(("The simulated trace is %s. Open %s in a browser, or try:"):format(trace, page))
    terminal.note(("  benchlab trace analyze %s\n  benchlab -i %s"):format(trace, trace))
    return status
  end,
}
