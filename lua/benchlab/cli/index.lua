-- Every command, in the order that `--help` lists them. The command `trace analyze` is the module
-- benchlab.cli.commands.trace.analyze, which is loaded only when it is run.

---@class CommandEntry
---@field name string
---@field summary string
---@field hidden boolean? started by benchlab itself, not by people

---@type { title: string, [integer]: CommandEntry }[]
return {
  require "benchlab.cli.commands.measuring",
  require "benchlab.cli.commands.tracing",
  {
    title = "Scripts",
    { name = "init", summary = "Copy out a starter suite, or any embedded script, for editing" },
    { name = "lua", summary = "Run a Lua script with benchlab's modules, as lua5.4 would" },
  },
}
