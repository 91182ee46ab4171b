-- benchlab ab: compares two suites, a suite with an earlier revision of itself, or two commands.

local add = require "benchlab.cli.options.add"
local comparison_output = require "benchlab.cli.output.comparison"
local failure = require "benchlab.system.failure"
local options = require "benchlab.cli.options.bench"
local scripts = require "benchlab.script"
local system = require "benchlab.core.os"
local values = require "benchlab.cli.options.values"

---@param line string
---@return SuiteOrigin
local function command_origin(line)
  local source = ('local bl = require "benchlab" bl.bench "command" { run = bl.shell(%q) }'):format(
    line
  )
  return { script = { source = source, path = line, embedded = true } }
end

---Takes the next word off the list, as a suite.
---@param words string[]
---@return SuiteOrigin
local function next_suite(words)
  local word = table.remove(words, 1)
    or failure.raise 'name two suites, or --git REV SUITE, or --commands "A" "B"'
  return { script = failure.check(scripts.find("suite", word)) }
end

---@type Command
return {
  configure = function(parser)
    parser:usage [=[
Usage: benchlab ab OLD.lua NEW.lua [FILTER...] [options]
       benchlab ab --git REV [--build CMD] SUITE.lua [FILTER...] [options]
       benchlab ab --commands "A" "B" [options]]=]
    parser:argument("words", "The suites, then filters on the names of their cases."):args "*"
    parser:mutex(
      add(parser, "--git REV", "Take the old suite from a temporary checkout of this revision."),
      parser:option("--commands", "Compare two shell commands."):args(2):argname { "A", "B" }
    )
    add(parser, "--build CMD", "Run this at the top of the temporary checkout first.")
    comparison_output.declare(parser, 1)
    add(
      parser,
      "--max-time MS",
      "The limit for a case that stays undecided (the case's own, or 20s).",
      options.milliseconds
    )
    add(
      parser,
      "--warmup MS",
      "In every launch (the case's own, or what it is seen to need).",
      options.milliseconds
    )
    add(parser, "--launches N", "Exactly this many launches of each side.", values.integer, 1)
    options.declare_workers(parser)
    parser:flag("--no-pin", "Use every CPU, as code with threads does anyway.")
  end,

  run = function(args)
    comparison_output.probe(args, { args.words[1], not args.git and args.words[2] or nil })
    if args.pin and args.no_pin then failure.raise "--pin and --no-pin cannot go together" end
    if args.build and not args.git then failure.raise "--build goes with --git" end
    if args.commands and args.words[1] then
      failure.raise(
        "--commands takes two commands, each in quotes; '%s' is one too many",
        args.words[1]
      )
    end
    system.catch_interrupt(true)
    local old, new
    local scratch <close> = args.git and require("benchlab.system.temporary").folder() or nil
    if args.commands then
      old, new = command_origin(args.commands[1]), command_origin(args.commands[2])
    elseif scratch then
      new = next_suite(args.words)
      old = require("benchlab.bench.compare.git").check_out(
        args.git,
        new.script,
        scratch.path,
        args.build
      )
    else
      old, new = next_suite(args.words), next_suite(args.words)
    end
    local comparison = require("benchlab.bench.compare.suites").compare(old, new, {
      labels = { args.git or old.script.path, args.git and "the working tree" or new.script.path },
      filters = args.words,
      metric = args.metric,
      alpha = args.alpha,
      settings = {
        threshold = args.threshold,
        max_time = args.max_time,
        warmup = args.warmup,
        pin = args.pin or args.no_pin and false,
      },
      launches = args.launches,
      seed = options.seed(args),
      timeout_ns = options.timeout(args),
    })
    return comparison_output.finish(comparison, args)
  end,
}
