-- The lines of Rust's libtest, which Criterion can print too. Each is one sample: a median.

local amounts = require "benchlab.format.amounts"

---@param digits string
---@return number?
local function number_of(digits)
  local number = tonumber((digits:gsub(",", "")))
  return number and number + 0.0
end

---@param into ResultSet
---@param number integer of the line
---@param name string
---@param figures string what follows "bench:"
local function read_result(into, number, name, figures)
  local digits, unit = figures:match "^%s*(%S+)%s+(%S+)"
  local value = digits and number_of(digits)
  if not value then return into:warn(number, "%s has no number, and is left out", name) end
  local counted = unit:match "^(.*)/iter$"
  local ns = counted and amounts.time_unit(counted)
  local sample =
    { name = name, ns and "ns/op" or counted and counted .. "/op" or unit, value * (ns or 1) }
  local rate = number_of(figures:match "= ([%d,.]+) MB/s" or "")
  if rate then
    sample[3], sample[4] = "MB/s", rate
  end
  into:add(number, sample)
end

---@param into ResultSet
---@param source string
return function(into, source)
  local number, seen = 0, {}
  for line in (source .. "\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    local padded, outcome = line:match "^test (.-) %.%.%. (.*)$"
    local name = padded and padded:match "^.*%S"
    if name and outcome:find "^bench:" then
      if seen[name] then
        into:warn(number, "%s appears again, and counts as another sample", name)
      end
      seen[name] = true
      read_result(into, number, name, outcome:sub(#"bench:" + 1))
    elseif name and outcome:find "^FAILED" then
      into:warn(number, "%s failed", name)
    elseif name and outcome:find "^ignored" then
      into:warn(number, "%s was skipped", name)
    end
  end
end
