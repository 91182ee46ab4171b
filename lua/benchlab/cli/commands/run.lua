-- benchlab run: the built-in suites.

local options = require "benchlab.cli.options.bench"

---@type Command
return {
  configure = function(parser)
    parser:argument("filter", "Run only the cases whose names hold one of these."):args "*"
    options.declare(parser)
  end,

  rewrite = options.rewrite,

  run = function(args)
    local chosen = options.read(args)
    local cases = require("benchlab.bench.suite.builtin").cases(chosen.seed)
    return require("benchlab.cli.output.run").cases(cases, args, chosen)
  end,
}
