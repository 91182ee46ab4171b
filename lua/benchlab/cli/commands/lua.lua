-- benchlab lua: the embedded interpreter, for scripts that drive benchlab themselves.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local misspellings = require "benchlab.cli.misspellings"

---@type Command
return {
  configure = function(parser)
    parser:argument("script", "The Lua file.")
    parser:argument("arg", "Its arguments, as `arg` and `...`."):args "*"
  end,

  rewrite = function(words)
    if words[1] and not words[1]:find "^%-" then table.insert(words, 1, "--") end
    return words
  end,

  run = function(args)
    _G.arg = table.move(args.arg, 1, #args.arg, 1, { [0] = args.script })
    misspellings.watch("@" .. args.script)
    failure.check(files.load(args.script))(table.unpack(args.arg))
  end,
}
