-- Go's benchmark format: results, configuration and facts about units, among lines of anything.

local FACTS =
  { better = { higher = true, lower = true }, assume = { nothing = true, exact = true } }

---@param word string
---@return number? value not finite for NaN and infinity; nil when it is no number
local function number_of(word)
  if word:lower():find "^[+-]?nan$" or word:lower():find "^[+-]?inf" then return math.huge end
  local number = tonumber(word)
  return number and number + 0.0
end

---@param into ResultSet
---@param number integer of the line
---@param line string
local function read_result(into, number, line)
  local words = {}
  for word in line:gmatch "%S+" do
    words[#words + 1] = word
  end
  if #words == 1 then return end
  local full_name = words[1]:sub(#"Benchmark" + 1)
  local name, procs = full_name:match "^(.+)%-([1-9]%d?%d?%d?%d?%d?)$"
  local sample = {
    name = name or full_name,
    procs = math.tointeger(tonumber(procs)),
    iterations = tonumber(words[2]),
  }
  if not words[2]:find "^%d+$" then
    return into:warn(
      number,
      "%s: '%s' is not a count of iterations; the line is left out",
      full_name,
      words[2]
    )
  elseif #words % 2 == 1 or #words == 2 then
    return into:warn(number, "%s: a value or a unit is missing; the line is left out", full_name)
  end
  for i = 3, #words, 2 do
    sample[i - 2], sample[i - 1] = words[i + 1], number_of(words[i])
    if not sample[i - 1] then
      return into:warn(
        number,
        "%s: '%s' is not a number; the line is left out",
        full_name,
        words[i]
      )
    end
  end
  into:add(number, sample)
end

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
---@param source string
return function(into, source)
  local number = 0
  for line in (source .. "\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    local key, value = line:match "^(%l[^%s%u:]*):(.*)$"
    local outcome, failed = line:match "^%s*%-%-%- (%u+): Benchmark(%S*)"
    local doubted, doubt = line:match "^# Benchmark(%S+): (.*)$"
    if line:find "^Benchmark" then
      read_result(into, number, line)
    elseif
      key
      and not value:find "^%S"
      and (#into.config.keys < MOST_KEYS or into.config.values[key])
    then
      into:configure(key, value:match "%S.*" and value:match("%S.*"):match "^.*%S")
    elseif line:find "^Unit%s+%S+%s+%S+=" then
      read_facts(into, number, line:match "^Unit%s+(%S+)(.*)$")
    elseif outcome == "FAIL" or outcome == "SKIP" then
      into:warn(number, "%s %s", failed, outcome == "FAIL" and "failed" or "was skipped")
    elseif doubted then
      into.doubts[doubted] = into.doubts[doubted] or {}
      table.insert(into.doubts[doubted], doubt)
    end
  end
  local config = into.config.values
  into:describe_machine { cpu = config.cpu, os = config.goos, arch = config.goarch }
end
