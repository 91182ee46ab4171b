-- Chooses cases by name.

local failure = require "benchlab.system.failure"
local text = require "benchlab.core.text"

local selection = {}

---As `go test -bench` has it, each part of the pattern between slashes is for that part of a name.
---@param pattern string
---@return fun(name: string): boolean
local function go_matcher(pattern)
  local levels, masked = {}, pattern:gsub("\\.", "__")
  for _, brackets in ipairs { "%b[]", "%b()" } do
    masked = masked:gsub(brackets, function(inside)
      return ("_"):rep(#inside)
    end)
  end
  for from, to in (masked .. "/"):gmatch "()[^/]*()/" do
    local regex, message = require("benchlab.core.regex").compile(pattern:sub(from, to - 1))
    levels[#levels + 1] = regex or failure.raise("-bench '%s': %s", pattern, message)
  end

  local function matches(name)
    local level = 0
    for part in (name .. "/"):gmatch "([^/]*)/" do
      level = level + 1
      if levels[level] and not levels[level]:matches(part) then return false end
    end
    return level >= #levels
  end
  return function(name)
    local spelt = require("benchlab.bench.results.go_names").spell(name)
    return matches(name) or matches(spelt) or matches("Benchmark" .. spelt)
  end
end

---Raises when there are cases but none is chosen.
---@generic T: { name: string }
---@param cases T[]
---@param filters string[] a case is kept if its name holds any of these, or if there are none
---@param pattern string? that it must match too
---@return T[]
function selection.cases(cases, filters, pattern)
  local matches = pattern and go_matcher(pattern)
  local chosen, names = {}, {}
  for i, case in ipairs(cases) do
    local wanted = #filters == 0
    for _, filter in ipairs(filters) do
      wanted = wanted or case.name:find(filter, 1, true) ~= nil
    end
    if wanted and (not matches or matches(case.name)) then chosen[#chosen + 1] = case end
    names[i] = case.name
  end
  if #chosen == 0 and #cases > 0 then
    local word = filters[1] or pattern or ""
    failure.raise("no benchmark matches '%s' (%s)", word, text.suggest(word, names))
  end
  return chosen
end

return selection
