-- Go's benchmark format: results, configuration and facts about units, among lines of anything.

local go_lines = require "benchlab.core.go_lines"
local set = require "benchlab.bench.results.set"

local FACTS =
  { better = { higher = true, lower = true }, assume = { nothing = true, exact = true } }

local FAULTS = {
  bad_count = "%s: '%s' is not a count of iterations; the line is left out",
  unpaired = "%s: a value or a unit is missing; the line is left out",
  bad_number = "%s: '%s' is not a number; the line is left out",
}

---@param into ResultSet
---@param number integer
---@param unit string
---@param rest string
local function read_facts(into, number, unit, rest)
  local facts = into.unit_facts[unit] or {}
  into.unit_facts[unit] = facts
  for word in rest:gmatch "%S+" do
    local key, value = word:match "^([^=]+)=(.*)$"
    if not key or (FACTS[key] and not FACTS[key][value]) then
      into:warn(
        number,
        "'%s' says nothing known about %s; try better=higher or assume=exact",
        word,
        unit
      )
    elseif facts[key] and facts[key] ~= value then
      into:warn(number, "%s already has %s=%s, which is kept", unit, key, facts[key])
    else
      facts[key] = value
    end
  end
end

---More keys than this are lines of a log that only look like configuration.
local MOST_KEYS = 200

---@param into ResultSet
---@param number integer
---@param line string that is no result
local function read_other(into, number, line)
  local key, value = line:match "^(%l[^%s%u:]*):(.*)$"
  local outcome, failed = line:match "^%s*%-%-%- (%u+): Benchmark(%S*)"
  local warned_of, warning = line:match "^# Benchmark(%S+): (.*)$"
  if
    key
    and not value:find "^%S"
    and (#into.config.keys < MOST_KEYS or into.config.values[key])
  then
    into:configure(key, value:match "%S.*" and value:match("%S.*"):match "^.*%S")
  elseif line:find "^Unit%s+%S+%s+%S+=" then
    read_facts(into, number, line:match "^Unit%s+(%S+)(.*)$")
  elseif outcome == "FAIL" or outcome == "SKIP" then
    into:warn(number, "%s %s", failed, outcome == "FAIL" and "failed" or "was skipped")
  elseif warned_of then
    into.tool_warnings[warned_of] = into.tool_warnings[warned_of] or {}
    table.insert(into.tool_warnings[warned_of], warning)
  end
end

---@param into ResultSet
---@param source string
return function(into, source)
  local sample = {}
  local lines, take_repeats = go_lines.open(source, sample)
  for number, kind, word in lines do
    if kind == "result" then
      into:add(number, sample, take_repeats)
    elseif kind == "other" then
      read_other(into, number, word)
    else
      into:warn(number, FAULTS[kind], set.full_name(sample), word)
    end
  end
  local config = into.config.values
  into:describe_machine { cpu = config.cpu, os = config.goos, arch = config.goarch }
end
