-- Converters for the values of options. Each says which option was wrong and what it takes.

local fields = require "benchlab.format.fields"

local values = {}

---@alias Converter fun(word: string): any, string?

---@param option string
---@param wanted string such as "a number of seconds"
---@param accept fun(number: number): any the value to keep, or false
---@return Converter
function values.numeric(option, wanted, accept)
  return function(word)
    local number = tonumber(word)
    local value = number and number - number == 0 and accept(number)
    if value then return value end
    return nil, ("%s takes %s, not '%s'"):format(option, wanted, word)
  end
end

---@param option string
---@param least integer
---@return Converter
function values.integer(option, least)
  return values.numeric(option, ("a whole number, %d or more"):format(least), function(number)
    return number >= least and math.tointeger(number)
  end)
end

---@param option string
---@param least number
---@return Converter
function values.number(option, least)
  return values.numeric(option, ("a number, %g or more"):format(least), function(number)
    return number >= least and number
  end)
end

---What each converter of `values.choice` accepts, for the shells' completion.
---@type table<Converter, string[]>
values.accepted = {}

---@param option string
---@param choices string[]
---@return Converter
function values.choice(option, choices)
  local function convert(word)
    local problem = fields.not_among(option .. " value", word, choices)
    return not problem and word or nil, problem
  end
  values.accepted[convert] = choices
  return convert
end

---@param words string[] each a name, or names with commas between them
---@return string[]
function values.split(words)
  local names = {}
  for name in table.concat(words, ","):gmatch "[^,%s]+" do
    names[#names + 1] = name
  end
  return names
end

return values
