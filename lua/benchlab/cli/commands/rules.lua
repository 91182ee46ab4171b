-- benchlab rules: the rules in force, in order, and where each came from.

local fields = require "benchlab.format.fields"
local grid = require "benchlab.format.grid"
local options = require "benchlab.cli.options.trace"
local output = require "benchlab.system.output"
local rules = require "benchlab.trace.rules"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"

---@param value any
---@return string
local function brief(value)
  if type(value) ~= "table" then return tostring(value) end
  return "(" .. units.counted(#fields.names(value), "name") .. ")"
end

---@param rule Rule
---@return string[]
local function describe(rule)
  local limits, origin = {}, rule.origin
  for i, name in ipairs(fields.names(rule.limits)) do
    limits[i] = name .. " = " .. brief(rule.limits[name])
  end
  if #rule.changes > 0 then
    origin = origin .. ", changed at " .. table.concat(rule.changes, ", ")
  end
  return { rule.name, table.concat(limits, ", "), table.concat(rule.needs or {}, ", "), origin }
end

---@type Command
return {
  configure = options.declare_rules,

  run = function(args)
    rules.load(args.rules)
    local in_force, origins = rules.in_force()
    local listed, settings = {}, {}
    for i, rule in ipairs(in_force) do
      listed[i] = describe(rule)
    end
    for i, name in ipairs(fields.names(origins)) do
      settings[i] = { name, brief(rules.get(name)), origins[name] }
    end
    output.write(
      grid.text({ "rule", "limits", "needs", "from" }, listed, terminal.painter(io.stdout)),
      "\n"
    )
    output.write(grid.text({ "setting", "value", "from" }, settings, terminal.painter(io.stdout)))
  end,
}
