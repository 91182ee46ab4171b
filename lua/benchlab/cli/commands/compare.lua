-- benchlab compare: two saved results, of any tool.

local comparison_output = require "benchlab.cli.output.comparison"
local independent = require "benchlab.bench.compare.independent"
local results = require "benchlab.bench.results"

---@type Command
return {
  configure = function(parser)
    parser:argument(
      "old",
      "Results of benchlab, Go, Google Benchmark, hyperfine, Criterion or libtest."
    )
    parser:argument("new", "Likewise.")
    comparison_output.declare(parser, 5)
  end,

  run = function(args)
    comparison_output.probe(args, { args.old, args.new })
    local old, new = results.load(args.old), results.load(args.new)
    local rules =
      { metric = args.metric, threshold = (args.threshold or 5) / 100, alpha = args.alpha }
    rules.is_threshold_given = args.threshold ~= nil
    local comparison = independent.compare(old, new, rules)
    return comparison_output.finish(comparison, args)
  end,
}
