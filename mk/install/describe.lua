-- Every command as plain data, read from its own parser, for the man page and the completions.

local catalog = require "benchlab.trace.catalog"
local cli = require "benchlab.cli"
local layout = require "benchlab.layout"
local scripts = require "benchlab.script"
local values = require "benchlab.cli.options.values"

---An argument or an option.
---@class CommandParameter
---@field spellings string[] of an option; none for an argument
---@field help string
---@field placeholders string[] one for each value that it takes, such as "FILE"
---@field words string[]? that can be its value
---@field path "file"|"folder"|nil what else can be
---@field is_required boolean
---@field may_lack_value boolean
---@field repeats boolean

---@class DescribedCommand
---@field name string
---@field summary string
---@field usage string? when the command words its own
---@field epilog string?
---@field arguments CommandParameter[]
---@field options CommandParameter[]

---@class DescribedGroup
---@field title string
---@field [integer] DescribedCommand

---@type table<string, "file"|"folder">
local PATHS = { FILE = "file", PATH = "file", DIR = "folder" }

---Any other argument is a file.
local PLAIN_ARGUMENTS = { FILTER = true, MS = true, COUNT = true, NAME = true }

---@return string[]
local function section_names()
  local names = {}
  for i, section in ipairs(layout.load()) do
    names[i] = section.name
  end
  return names
end

---@return string[]
local function script_names()
  local names = {}
  for kind, place in pairs(scripts.KINDS) do
    for _, name in ipairs(scripts.embedded_names(kind)) do
      names[#names + 1] = place.config .. name
    end
  end
  table.sort(names)
  return names
end

---Names that a command checks only when it runs, so that its parser does not know them.
---@type table<string, string[]>
local NAMES = {
  ["init NAME"] = script_names(),
  ["suite SUITE"] = scripts.embedded_names "suite",
  ["trace analyze --rules"] = scripts.embedded_names "rules",
  ["trace analyze --section"] = section_names(),
  ["trace export --table"] = catalog.NAMES,
  ["trace presets PRESET"] = scripts.embedded_names "preset",
  ["trace query SCRIPT"] = scripts.embedded_names "query",
  ["trace record --preset"] = scripts.embedded_names "preset",
}

---@param command string
---@param declared table argparse's argument or option
---@return CommandParameter
local function parameter(command, declared)
  local spellings, name = declared._aliases or {}, declared._name:upper()
  local is_option = spellings[1] ~= nil
  local placeholders = { not is_option and name or nil }
  for i = 1, is_option and math.max(declared._minargs, math.min(declared._maxargs, 1)) or 0 do
    placeholders[i] = declared:_get_argname(i)
  end

  local key = command .. " " .. (spellings[#spellings] or name)
  local words = values.accepted[declared._convert] or NAMES[key]
  NAMES[key] = nil
  local path = PATHS[placeholders[1]]
  if not is_option and not PLAIN_ARGUMENTS[name] then path = "file" end
  return {
    spellings = spellings,
    help = declared:_get_description(),
    placeholders = placeholders,
    words = words,
    path = path,
    is_required = not declared._default
      and (is_option and declared._mincount or declared._minargs) > 0,
    may_lack_value = declared._minargs == 0,
    repeats = (is_option and declared._maxcount or declared._maxargs) > 1,
  }
end

---@param entry CommandEntry
---@return DescribedCommand
local function describe(entry)
  local parser = cli.parser(entry.name)
  local function parameters(list)
    local described = {}
    for _, declared in ipairs(list) do
      described[#described + 1] = not declared._hidden and parameter(entry.name, declared) or nil
    end
    return described
  end
  return {
    name = entry.name,
    summary = entry.summary,
    usage = parser._usage,
    epilog = parser._epilog,
    arguments = parameters(parser._arguments),
    options = parameters(parser._options),
  }
end

---@type DescribedGroup[]
local groups = {}
for i, group in ipairs(require "benchlab.cli.index") do
  groups[i] = { title = group.title }
  for _, entry in ipairs(group) do
    if not entry.hidden then table.insert(groups[i], describe(entry)) end
  end
end

local unused = next(NAMES)
if unused then error(("there is no '%s' any more; mend NAMES"):format(unused)) end

return groups
