-- benchlab trace demo: something to try the analysis on, on any machine.

local cli = require "benchlab.cli"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local game = require "benchlab.trace.simulate.game"
local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"

---@type Command
return {
  configure = function(parser)
    parser:option("--out-dir", "The folder for the trace and its page.", "traces"):argname "DIR"
    parser:option("--html", "Where the page goes, if not beside the trace."):argname "FILE"
    parser:option("--json", "Write the report as JSON too; - is standard output."):argname "FILE"
  end,

  run = function(args)
    failure.check(files.make_folder(args.out_dir))
    local trace = args.out_dir .. "/simulated-demo.etl"
    local page = args.html or args.out_dir .. "/simulated-demo.html"
    output.save(trace, function(write)
      game.play(write, { frames = 1200, stalls = game.touring(120) })
    end)

    local words = { "--no-presentmon", "--explain=3", "--top=10", "--html=" .. page }
    words[#words + 1] = args.json and "--json=" .. args.json
      or "--section=overview,frames,explain,processes"
    table.move({ "--", trace }, 1, 2, #words + 1, words)
    local parser, analyze = cli.parser "trace analyze"
    local status = analyze.run(parser:parse(words))
    terminal.note(("The simulated trace is %s. Open %s in a browser, or try:"):format(trace, page))
    terminal.note(("  benchlab trace analyze %s\n  benchlab -i %s"):format(trace, trace))
    return status
  end,
}
