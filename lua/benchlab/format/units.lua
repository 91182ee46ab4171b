-- Amounts as people read them.

local units = {}

---Shown for something that was not recorded, which is never the same as 0.
units.ABSENT = "-"

---@param value number
---@return string digits three significant ones, or the whole part if that is longer
local function three_digits(value)
  local size = math.abs(value)
  return (size < 9.995 and "%.2f" or size < 99.95 and "%.1f" or "%.0f"):format(value)
end

---@param value number
---@param step integer
---@param names string[]
---@return string
local function scaled(value, step, names)
  local index = 1
  while math.abs(value) >= step - 0.5 and index < #names do
    value, index = value / step, index + 1
  end
  local digits = math.type(value) == "integer" and tostring(value) or three_digits(value)
  return digits .. " " .. names[index]
end

local TIME = { "ns", "us", "ms", "s" }
local BYTES = { "B", "KiB", "MiB", "GiB", "TiB" }

---@param ns number
---@return string text such as "1.25 ms"
function units.time(ns)
  return scaled(ns, 1000, TIME)
end

---@param ns number since the start of a trace
---@return string text in seconds, to the microsecond
function units.moment(ns)
  return ("%.6f s"):format(ns / 1e9)
end

---@param bytes number
---@return string text such as "32.0 KiB"
function units.bytes(bytes)
  return scaled(bytes, 1024, BYTES)
end

---@param per_second number
---@param what string "B" gives "12.3 GB/s", in powers of 1000
---@return string
function units.rate(per_second, what)
  local gap = what == "B" and "" or " "
  local names = { what .. "/s" }
  for prefix in ("kMGT"):gmatch "." do
    names[#names + 1] = prefix .. gap .. what .. "/s"
  end
  return scaled(per_second + 0.0, 1000, names)
end

---@param number number
---@return string text with thousands grouped; three significant digits for a small fraction
function units.count(number)
  if number ~= math.floor(number) and math.abs(number) < 1000 then
    return math.abs(number) < 0.1 and ("%.3g"):format(number) or three_digits(number)
  end
  local digits = math.type(number) == "integer" and tostring(number) or ("%.0f"):format(number)
  local grouped = digits:reverse():gsub("(%d%d%d)", "%1,"):reverse()
  return (grouped:gsub("^(%-?),", "%1"))
end

---@param fraction number
---@return string text such as "12.5%"
function units.percent(fraction)
  return (math.abs(fraction) < 0.09995 and "%.2f%%" or "%.1f%%"):format(fraction * 100)
end

---@param count number
---@param noun string
---@param plural string?
---@return string text such as "1 frame" or "1,200 frames"
function units.counted(count, noun, plural)
  return units.count(count) .. " " .. (count == 1 and noun or plural or noun .. "s")
end

return units
