-- Warns when a query compares a column with a string that is none of the column's values. Only code
-- that the user wrote is checked: rules and layouts rightly ask for values that a trace lacks.

local engine = require "benchlab.core.table"
local terminal = require "benchlab.system.terminal"
local text = require "benchlab.core.text"

local misspellings = {}

---A loop over many absent names should not bury the result.
local MOST_WARNINGS = 10

---When no value is near, the values are listed, if that takes no more than this many bytes.
local LONGEST_LIST = 200

local chunks, checked, warned, warning_count = {}, {}, {}, 0

---@param comparison StringComparison
local function check(comparison)
  local wanted = comparison.string
  local key = comparison.id .. ":" .. wanted
  if checked[key] or warning_count == MOST_WARNINGS then return end
  if chunks[comparison.chunk] == "bound" and not comparison.bound then return end
  checked[key] = true
  if #comparison.values:where("value == $string", comparison) > 0 then return end

  local problem = ("'%s' matches no value of %s"):format(wanted, comparison.column)
  if warned[problem] then return end
  warned[problem], warning_count = true, warning_count + 1
  local known = comparison.values:where "value":group("value", "n = count()"):sort "-n"
  local advice = text.suggest(wanted, (known:values "value"))
  if #advice > LONGEST_LIST and advice:find "^try" then
    advice = ("the most common is '%s'"):format(known[1].value)
  end
  terminal.warn(("%s (%s)"):format(problem, advice))
end

---Checks the queries that a chunk of Lua makes itself, from now on.
---@param chunk string its name, as given to `load`
---@param only_bound boolean? check only the values of `$name`, which may come from its arguments
function misspellings.watch(chunk, only_bound)
  chunks[chunk] = only_bound and "bound" or "all"
  engine.watch_comparisons(chunks, check)
end

return misspellings
