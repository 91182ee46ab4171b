-- benchlab stat: benchstat's tables, from the results of any tool.

local add = require "benchlab.cli.options.add"
local filter = require "benchlab.bench.benchstat.filter"
local lfs = require "lfs"
local options = require "benchlab.cli.options.bench"
local output = require "benchlab.system.output"
local projection = require "benchlab.bench.benchstat.projection"
local results = require "benchlab.bench.results"
local values = require "benchlab.cli.options.values"

---@param words string[] each a path, or LABEL=PATH
---@return StatInput[]
local function read_inputs(words)
  local inputs, uses, seen = {}, {}, {}
  for _, word in ipairs(words) do
    uses[word] = (uses[word] or 0) + 1
  end
  for i, word in ipairs(words) do
    local label, path = word:match "^([^=]*)=(.+)$"
    if not label or lfs.attributes(word, "mode") then
      seen[word] = (seen[word] or -1) + 1
      label, path = uses[word] > 1 and word .. "#" .. seen[word] or word, word
    end
    inputs[i] = { label = label, results = results.load(path) }
  end
  return inputs
end

local with_two_dashes = options.go_flags "table row col ignore filter alpha confidence format"

---@type Command
return {
  configure = function(parser)
    parser
      :argument("file", "Results of any tool, as PATH or LABEL=PATH. The first is the base.")
      :args "+"
    add(parser, "--table KEYS", "What splits results into tables."):default ".config"
    add(parser, "--row KEYS", "What splits them into rows."):default ".fullname"
    add(parser, "--col KEYS", "What splits them into columns."):default ".file"
    add(parser, "--ignore KEYS", "Keys whose differences do not matter."):default ""
    add(parser, "--filter QUERY", "Such as '/size:4k -.unit:B/op'."):default "*"
    add(parser, "--alpha P", "A higher p is shown as ~.", options.probability):default "0.05"
    add(parser, "--confidence P", "Of the ranges.", options.probability):default "0.95"
    add(parser, "--format NAME", "text or csv.", values.choice, { "text", "csv" }):default "text"
    parser:epilog "As in benchstat, every option also works with one dash."
  end,

  -- A filter may start with a minus, so it is joined to its option before it can be taken for one.
  rewrite = function(words)
    words = with_two_dashes(words)
    for i, word in ipairs(words) do
      if word == "--filter" and words[i + 1] then
        words[i] = "--filter=" .. table.remove(words, i + 1)
      end
    end
    return words
  end,

  run = function(args)
    ---@type table<string, any>
    local query =
      { filter = filter.parse(args.filter), alpha = args.alpha, confidence = args.confidence }
    for _, name in ipairs { "table", "row", "col", "ignore" } do
      query[name] = projection.parse("-" .. name, args[name])
    end
    local tables = require("benchlab.bench.benchstat.tables").of(read_inputs(args.file), query)
    if not tables[1] then require("benchlab.system.terminal").warn "there is no result to show" end
    require("benchlab.bench.benchstat." .. args.format).write(output.write, tables)
  end,
}
