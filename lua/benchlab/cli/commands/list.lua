-- benchlab list: the names of the built-in benchmarks.

local builtin = require "benchlab.bench.suite.builtin"
local output = require "benchlab.system.output"
local selection = require "benchlab.bench.suite.selection"

---@type Command
return {
  configure = function(parser)
    parser:argument("filter", "List only the cases whose names hold one of these."):args "*"
    parser:epilog "For a suite of your own: benchlab SUITE.lua --list"
  end,

  run = function(args)
    for _, case in ipairs(selection.cases(builtin.cases(0), args.filter)) do
      output.write(case.name, "\n")
    end
  end,
}
