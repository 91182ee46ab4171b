-- benchstat's filters: `key:value`, `key:/regexp/`, `key:(a OR b)`, `*`, `-`, AND, OR and brackets.

local keys = require "benchlab.bench.benchstat.keys"
local scanner = require "benchlab.bench.benchstat.scanner"

local filter = {}

local DEEPEST = 100
local OR, AND = "OR%f[%s(]", "AND%f[%s(]"

---`units` are the two spellings of one unit, such as ns/op and sec/op.
---@alias StatFilter fun(subject: StatSubject, units: string[]): boolean

---@param tests function[]
---@param decisive boolean the answer of one that settles it: true for OR, false for AND
---@return function
local function combine(tests, decisive)
  if #tests == 1 then return tests[1] end
  return function(...)
    for _, test in ipairs(tests) do
      if test(...) == decisive then return decisive end
    end
    return not decisive
  end
end

---@param words StatScanner
---@return fun(value: string): boolean
local function read_value(words)
  local pattern = words:between "/"
  if not pattern then
    local wanted = words:word "a value"
    return function(value)
      return value == wanted
    end
  end
  local regex, message = require("benchlab.core.regex").compile(pattern)
  if not regex then words:fail(message or "") end
  return function(value)
    return assert(regex):matches(value)
  end
end

---@param words StatScanner
---@return StatFilter
local function read_match(words)
  local key = keys.read(words, ".unit")
  words:expect ":"
  local is_list, choices = words:take "%(", {}
  repeat
    choices[#choices + 1] = read_value(words)
  until not (is_list and words:take(OR))
  if is_list then words:expect ")" end
  local accepts = combine(choices, true)
  return function(subject, units)
    if key == ".unit" then return accepts(units[1]) or accepts(units[2]) end
    return accepts(keys.value(subject, key))
  end
end

local read_alternatives

---@param words StatScanner
---@param depth integer
---@return StatFilter
local function read_term(words, depth)
  if depth > DEEPEST then words:fail "it is nested too deeply" end
  if words:take "%*" then return combine({}, false) end
  if words:take "%-" then
    local negated = read_term(words, depth + 1)
    return function(...)
      return not negated(...)
    end
  end
  if not words:take "%(" then return read_match(words) end
  local inner = read_alternatives(words, depth + 1)
  words:expect ")"
  return inner
end

---@param words StatScanner
---@param depth integer
---@return StatFilter
function read_alternatives(words, depth)
  local alternatives = {}
  repeat
    local terms = {}
    repeat
      terms[#terms + 1] = read_term(words, depth)
    until not words:take(AND) and (words:sees(OR) or not words:sees "[^)]")
    alternatives[#alternatives + 1] = combine(terms, false)
  until not words:take(OR)
  return combine(alternatives, true)
end

---@param source string
---@return StatFilter
function filter.parse(source)
  local words = scanner.new("-filter", source)
  local parsed = read_alternatives(words, 1)
  if words:sees "." then words:fail "unexpected ')'" end
  return parsed
end

return filter
