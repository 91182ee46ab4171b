-- Usage: benchlab lua generate.lua TEMPLATE OUTPUT
-- Fills the @NAME@ places in the template of the man page, or of a shell's completion.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local quote = require("benchlab.system.process").quote

---@type DescribedGroup[]
local GROUPS = dofile(files.split(arg[0]) .. "/describe.lua")

---@alias Emit fun(format: string, ...: any) adds a line

---@param text string
---@return string
local function roff(text)
  local ESCAPES = { ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ["~"] = "\\(ti" }
  return (text:gsub("[\\'~-]", ESCAPES):gsub("^%.", "\\&."))
end

---@param option CommandParameter
---@return string
local function option_label(option)
  local label = ("\\fB%s\\fR"):format(roff(table.concat(option.spellings, ", ")))
  for _, placeholder in ipairs(option.placeholders) do
    label = label
      .. (option.may_lack_value and " [\\fI%s\\fR]" or " \\fI%s\\fR"):format(placeholder)
  end
  return label
end

---@param command DescribedCommand
---@return string
local function synopsis(command)
  if command.usage then
    return (roff(command.usage:match "^Usage: (.*)"):gsub("\n *", "\n.br\n"))
  end
  local words = { "benchlab " .. command.name }
  for _, argument in ipairs(command.arguments) do
    local word = ("\\fI%s\\fR%s"):format(argument.placeholders[1], argument.repeats and "..." or "")
    words[#words + 1] = argument.is_required and word or "[" .. word .. "]"
  end
  for _, option in ipairs(command.options) do
    words[#words + 1] = option.is_required and option_label(option) or nil
  end
  return table.concat(words, " ") .. (command.options[2] and " [options]" or "")
end

---@param emit Emit
---@param command DescribedCommand
---@param group DescribedGroup
local function manual(emit, command, group)
  if command == group[1] then emit('.SH "%s"', group.title:upper()) end
  emit('.SS "%s"\n%s\n.PP\n%s.', command.name, synopsis(command), roff(command.summary))
  if command.epilog then emit("%s", roff(command.epilog)) end
  for _, argument in ipairs(command.arguments) do
    emit(".TP\n.I %s\n%s", argument.placeholders[1], roff(argument.help))
  end
  for _, option in ipairs(command.options) do
    if option.spellings[1] ~= "-h" then
      emit(".TP\n%s\n%s", option_label(option), roff(option.help))
    end
  end
end

---@param emit Emit
---@param command DescribedCommand
local function bash_options(emit, command)
  local spellings = {}
  for i, option in ipairs(command.options) do
    spellings[i] = option.spellings[#option.spellings]
  end
  emit("    %s) words=%s ;;", quote(command.name), quote(table.concat(spellings, " ")))
end

---@param emit Emit
---@param command DescribedCommand
local function bash_values(emit, command)
  ---@param pattern string
  ---@param parameter CommandParameter
  local function case(pattern, parameter)
    local words = quote(table.concat(parameter.words or {}, " "))
    emit(
      "    %s%s) words=%s path=%s ;;",
      quote(command.name .. " "),
      pattern,
      words,
      parameter.path or ""
    )
  end
  for i, argument in ipairs(command.arguments) do
    case(argument.repeats and "[1-9]*" or tostring(i), argument)
  end
  for _, option in ipairs(command.options) do
    for _, spelling in ipairs(option.placeholders[1] and option.spellings or {}) do
      case(spelling, option)
    end
  end
end

---@param parameter CommandParameter
---@return string action for zsh's _arguments
local function zsh_action(parameter)
  local paths = ({ file = "_files", folder = "_files -/" })[parameter.path]
  if not parameter.words then return paths or "( )" end
  local words = table.concat(parameter.words, " ")
  if parameter.placeholders[1] == "LIST" then return "_sequence compadd - " .. words end
  return (paths and "{compadd %s; %s}" or "(%s)"):format(words, paths)
end

---@param emit Emit
---@param command DescribedCommand
local function zsh_arguments(emit, command)
  emit("    %s) specs=(", quote(command.name))
  for _, argument in ipairs(command.arguments) do
    local lead = argument.repeats and "*:" or argument.is_required and ":" or "::"
    emit("        %s", quote(lead .. argument.placeholders[1] .. ":" .. zsh_action(argument)))
  end
  for _, option in ipairs(command.options) do
    local rest = ("[%s]"):format((option.help:gsub("[][\\:]", "\\%0")))
    for _, placeholder in ipairs(option.placeholders) do
      rest = rest
        .. (option.may_lack_value and "::" or ":")
        .. placeholder
        .. ":"
        .. zsh_action(option)
    end
    for _, spelling in ipairs(option.spellings) do
      local joint = not option.placeholders[1] and "" or spelling:find "^%-%-" and "=" or "+"
      emit("        %s", quote((option.repeats and "*" or "") .. spelling .. joint .. rest))
    end
  end
  emit "    ) ;;"
end

---What each place in a template gets for each command.
---@type table<string, fun(emit: Emit, command: DescribedCommand, group: DescribedGroup)>
local PLACES = {
  MANUAL = manual,
  BASH_OPTIONS = bash_options,
  BASH_VALUES = bash_values,
  ZSH_ARGUMENTS = zsh_arguments,
  NAMES = function(emit, command)
    emit("        %s", quote(command.name))
  end,
  SUMMARIES = function(emit, command)
    emit("        %s", quote(command.name .. ":" .. command.summary))
  end,
}

---@param place string
---@return string
local function fill(place)
  if place == "VERSION" then return require("benchlab").version end
  local lines, write = {}, PLACES[place] or failure.raise("%s: unknown place @%s@", arg[1], place)
  local function emit(format, ...)
    lines[#lines + 1] = format:format(...)
  end
  for _, group in ipairs(GROUPS) do
    for _, command in ipairs(group) do
      write(emit, command, group)
    end
  end
  return table.concat(lines, "\n")
end

local template = failure.check(files.read(arg[1]))
require("benchlab.system.output").save(arg[2], (template:gsub("@([%u_]+)@", fill)))
