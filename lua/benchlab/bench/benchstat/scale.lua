-- Units and numbers as benchstat shows them.

local scale = {}

local TIDY = { ns = { "sec", 1e-9 }, MB = { "B", 1e6 } }

---Calls `visit` on each word above the fraction line; what it returns replaces the word.
---@param unit string
---@param visit fun(word: string): string?
---@return string
local function each_numerator(unit, visit)
  local is_below = false
  return (
    unit:gsub("([*/-]?)([^*/-]+)", function(mark, word)
      is_below = mark == "/" or (is_below and mark ~= "*")
      return mark .. (not is_below and visit(word) or word)
    end)
  )
end

---@param unit string such as "ns/op"
---@return string base such as "sec/op"
---@return number factor that converts to it
function scale.base_unit(unit)
  local factor = 1
  local base = each_numerator(unit, function(word)
    factor = factor * (TIDY[word] and TIDY[word][2] or 1)
    return TIDY[word] and TIDY[word][1]
  end)
  return base, factor
end

local DECIMAL = {
  { "T", 1e12 },
  { "G", 1e9 },
  { "M", 1e6 },
  { "k", 1e3 },
  { "", 1 },
  { "m", 1e-3 },
  { "µ", 1e-6 },
  { "n", 1e-9 },
}
local BINARY = { { "Ti", 2 ^ 40 }, { "Gi", 2 ^ 30 }, { "Mi", 2 ^ 20 }, { "Ki", 2 ^ 10 }, { "", 1 } }
local MOST_DECIMALS = 10

---By the number of decimals: its format, and the least value that has four digits in it.
local FORMATS, LEAST = {}, {}
for decimals = 1, MOST_DECIMALS do
  FORMATS[decimals], LEAST[decimals] = "%." .. decimals .. "f%s", 999.95 / 10 ^ decimals
end

---@alias Prefixes { [1]: string, [2]: number }[] each with its factor, the largest first

---@param unit string
---@return Prefixes
function scale.prefixes(unit)
  local prefixes = DECIMAL
  each_numerator(unit, function(word)
    if word == "B" or word == "bytes" then prefixes = BINARY end
  end)
  return prefixes
end

---@param value number
---@param smallest number the least size among those that share a prefix; it gets four digits
---@param prefixes Prefixes
---@return string
function scale.format(value, smallest, prefixes)
  local index, decimals = 1, 1
  while smallest < 0.99995 * prefixes[index][2] and index < #prefixes do
    index = index + 1
  end
  local prefix, factor = prefixes[index][1], prefixes[index][2]
  while smallest / factor < LEAST[decimals] and decimals < MOST_DECIMALS do
    decimals = decimals + 1
  end
  return FORMATS[decimals]:format(value / factor, prefix)
end

return scale
