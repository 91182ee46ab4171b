-- Checks the tables that users write, so that a misspelt field is an error and not a silence.

local text = require "benchlab.core.text"

local fields = {}

---@param map table<string, any>
---@return string[] keys sorted
function fields.names(map)
  local names = {}
  for name in pairs(map) do
    names[#names + 1] = tostring(name)
  end
  table.sort(names)
  return names
end

---@param what string such as "section"
---@param name any
---@param known string[]
---@return string message "unknown section 'x' (did you mean 'y'?)"
function fields.unknown(what, name, known)
  return ("unknown %s '%s' (%s)"):format(what, name, text.suggest(tostring(name), known))
end

---@param what string such as "--format value"
---@param word any
---@param choices string[]
---@return string? problem unless it is one of them
function fields.not_among(what, word, choices)
  for _, choice in ipairs(choices) do
    if word == choice then return nil end
  end
  return fields.unknown(what, word, choices)
end

---The first thing wrong with a table, in the order of its field names.
---@param given any
---@param types table<string, string> for each field, its Lua types: "string|function"
---@return string? problem
function fields.problem(given, types)
  if type(given) ~= "table" then return "expected a table of fields, got " .. type(given) end
  for _, name in ipairs(fields.names(given)) do
    local allowed = types[name]
    if not allowed then return fields.unknown("field", name, fields.names(types)) end
    local actual = type(given[name])
    if not allowed:find(actual, 1, true) then
      return ("field '%s' must be a %s, not a %s"):format(name, allowed:gsub("|", " or "), actual)
    end
  end
  return nil
end

return fields
