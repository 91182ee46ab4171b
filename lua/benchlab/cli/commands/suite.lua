-- benchlab SUITE.lua: runs a script, and then the benchmarks that it declared.

local core_process = require "benchlab.core.process"
local failure = require "benchlab.system.failure"
local options = require "benchlab.cli.options.bench"
local scripts = require "benchlab.script"
local suite = require "benchlab.bench.suite"

---@type Command
return {
  configure = function(parser)
    parser:argument("suite", "A Lua file, or the name of one in the configuration folder.")
    parser:argument("filter", "Run only the cases whose names hold one of these."):args "*"
    options.declare(parser)
  end,

  rewrite = options.rewrite,

  run = function(args)
    local chosen = options.read(args)
    local script = failure.check(scripts.find("suite", args.suite))
    core_process.divert(io.stdout, chosen.hook_output)
    local cases = suite.load(script, chosen.seed).cases
    core_process.divert(io.stdout, nil)
    if #cases == 0 and not args.json then return 0 end
    return require("benchlab.cli.output.run").cases(cases, args, chosen)
  end,
}
