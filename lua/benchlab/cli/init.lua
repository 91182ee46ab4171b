-- The command line: picks the command, parses its options, and turns its outcome into an exit
-- status: 0 fine, 1 a regression, 2 an error.

local GROUPS = require "benchlab.cli.index"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"

local cli = {}

---@class Command
---@field configure fun(parser: table) declares arguments and options on an argparse parser
---@field rewrite (fun(words: string[]): string[])? adjusts the words before they are parsed
---@field run fun(args: table): integer? returns the exit status, or nothing for 0

---@type table<string, CommandEntry>
local ENTRIES = {}
for _, group in ipairs(GROUPS) do
  for _, entry in ipairs(group) do
    ENTRIES[entry.name] = entry
  end
end

local USAGE = [[
benchlab measures code, and explains why a game's frames were slow.

Usage: benchlab SUITE.lua [FILTER...] [options]
       benchlab -i [TRACE]
       benchlab COMMAND [options]
]]

---@param prefix string "" for all commands, "trace " for those under `trace`
local function print_commands(prefix)
  output.write(prefix == "" and USAGE or ("Usage: benchlab %sCOMMAND [options]\n"):format(prefix))
  for _, group in ipairs(GROUPS) do
    local title = ("\n%s:\n"):format(group.title)
    for _, entry in ipairs(group) do
      if not entry.hidden and entry.name:sub(1, #prefix) == prefix then
        output.write(title, ("  %-16s%s\n"):format(entry.name, entry.summary))
        title = ""
      end
    end
  end
  output.write "\nEvery command has --help. Exit status: 0 fine, 1 a regression, 2 an error.\n"
end

---@param prefix string
---@return string[] words that can follow the prefix
local function next_words(prefix)
  local seen = {}
  for name, entry in pairs(ENTRIES) do
    local word = not entry.hidden and name:match("^" .. prefix .. "(%S+)")
    if word then seen[word] = true end
  end
  return fields.names(seen)
end

---Takes the command's name off the words.
---@param words string[]
---@return string? name nil when there is nothing more to do
local function choose(words)
  local first = words[1]
  if first == "--version" then
    return output.write("benchlab ", require "benchlab.system.version", "\n")
  elseif first == "-i" or first == "--interactive" then
    words[1] = "prompt"
  elseif first == "help" then
    table.remove(words, 1)
    words[#words + 1] = "--help"
  elseif
    first
    and not ENTRIES[first]
    and first ~= "trace"
    and first ~= "-h"
    and first ~= "--help"
  then
    if first:find "^%-" and not words[2] then
      failure.raise(fields.unknown("option", first, { "--help", "--version", "--interactive" }))
    end
    local is_path = first:find "^%-" or first:find "[./\\]"
    if is_path or require("benchlab.script").find("suite", first) then return "suite" end
  end

  local prefix = words[1] == "trace" and table.remove(words, 1) .. " " or ""
  local word = table.remove(words, 1)
  if not word or word == "-h" or word == "--help" then return print_commands(prefix) end
  if not ENTRIES[prefix .. word] then
    failure.raise(fields.unknown(prefix .. "command", word, next_words(prefix)))
  end
  return prefix .. word
end

---@param name string
---@return table parser
---@return Command
function cli.parser(name)
  ---@type Command
  local command = require("benchlab.cli.commands." .. name:gsub(" ", "."))
  local parser = require "argparse"("benchlab " .. name, ENTRIES[name].summary .. ".")
  parser:help_max_width(100):usage_max_width(100):help_description_margin(26)
  command.configure(parser)
  return parser, command
end

local NEGATIVE = "^%-[%d.]"

---argparse takes any word with a dash for an option. So a negative number is joined to the option
---before it, whose converter can then say what that option takes.
---@param parser table
---@param words string[]
---@return string[]
local function with_numbers_joined(parser, words)
  local joiners, joined = {}, {}
  for _, declared in ipairs(parser._options) do
    for _, spelling in ipairs(declared._maxargs == 1 and declared._aliases or {}) do
      joiners[spelling] = spelling:find "^%-%-" and "=" or ""
    end
  end
  for _, word in ipairs(words) do
    local joiner = word:find(NEGATIVE) and joiners[joined[#joined]]
    joined[#joined + (joiner and 0 or 1)] = joiner and joined[#joined] .. joiner .. word or word
    if word == "--" then joiners = {} end
  end
  return joined
end

---argparse's message on one line, with our own suggestion, which reaches further than its.
---@param parser table
---@param message string
---@return string
local function usage_error(parser, message)
  local option = message:match "^unknown option '(.-)'"
  if not option then
    return ("%s (see '%s --help')"):format(message:gsub("\n", " "), parser._name)
  end
  if option:find(NEGATIVE) then
    return ("a negative number reads as an option: put -- before it (see '%s --help')"):format(
      parser._name
    )
  end
  local known = {}
  for _, declared in ipairs(parser._options) do
    known[#known + 1] = declared._aliases[#declared._aliases]
  end
  return fields.unknown("option", option, known)
end

---@param words string[]
---@return integer? status
local function run(words)
  local name = choose(words)
  if not name then return 0 end
  local parser, command = cli.parser(name)
  words = with_numbers_joined(parser, command.rewrite and command.rewrite(words) or words)
  local parsed, args = parser:pparse(words)
  if not parsed then failure.raise(usage_error(parser, args)) end
  return command.run(args)
end

---@param argv string[] the words after the program's name
---@return integer status
function cli.main(argv)
  local status = 0
  local ok, message = xpcall(function()
    status = run(table.move(argv, 1, #argv, 1, {})) or 0
    output.flush()
  end, failure.describe)
  terminal.progress(nil)
  if ok or message == output.CLOSED then return status end
  terminal.error(message == "not enough memory" and "out of memory" or tostring(message))
  return 2
end

return cli
