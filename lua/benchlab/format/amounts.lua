-- Reads amounts that are written with a unit.

local amounts = {}

local POWERS = { [""] = 0, k = 1, K = 1, M = 2, G = 3, T = 4, P = 5, E = 6 }

---@param written string|number|boolean such as 4096, "4k" or "4KiB"
---@return number? amount nil when it is not one
function amounts.amount(written)
  if type(written) == "number" then return written end
  local digits, prefix, binary = tostring(written):match "^(%-?[%d.]+)([kKMGTPE]?)(i?)[bB]?$"
  local number = digits and tonumber(digits)
  if not number then return nil end
  number = number * (binary == "i" and 1024 or 1000) ^ POWERS[prefix]
  return math.tointeger(number) or number
end

local NANOSECONDS =
  { ns = 1, us = 1e3, ["µs"] = 1e3, ["μs"] = 1e3, ms = 1e6, s = 1e9, m = 6e10, h = 3.6e12 }

---@param unit string
---@return number? ns in one of that unit of time
function amounts.time_unit(unit)
  return NANOSECONDS[unit]
end

---@param written string as Go writes one: "10ms", "1.5s", "1m30s"
---@return number? ns
function amounts.duration(written)
  local total = 0
  local rest, count = written:gsub("([%d.]+) ?([^%d.]+)", function(digits, unit)
    if not tonumber(digits) or not NANOSECONDS[unit] then return nil end
    total = total + tonumber(digits) * NANOSECONDS[unit]
    return ""
  end)
  return (rest == "" and count > 0 or written == "0") and total or nil
end

return amounts
