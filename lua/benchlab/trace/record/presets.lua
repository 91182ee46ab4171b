-- Capture presets: Lua files that return what to record on each system.

local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local scripts = require "benchlab.script"

local presets = {}

---@class Preset
---@field name string
---@field path string
---@field about string?
---@field graphics boolean? presents are recorded too
---@field sections string[]? of its report; all when nil
---@field windows table? each system's recorder checks its own member
---@field linux table?

local FIELDS = {
  about = "string",
  graphics = "boolean",
  sections = "table",
  windows = "table",
  linux = "table",
}

---@param word string a name or a path
---@return Preset
function presets.load(word)
  local script = failure.check(scripts.find("preset", word))
  local preset = scripts.run(script)
  local problem = type(preset) ~= "table"
      and "a preset must return a table (see 'benchlab init game' for one)"
    or fields.problem(preset, FIELDS)
  if problem then failure.raise("%s: %s", script.path, problem) end
  preset.name, preset.path = word, script.path
  return preset
end

---@return string[] names the shipped ones, and then the user's own
function presets.names()
  local names = scripts.embedded_names "preset"
  for _, name in ipairs(scripts.configured_names "preset") do
    names[#names + 1] = not scripts.embedded("preset", name) and name or nil
  end
  return names
end

return presets
