-- Finds the benchmarks that differ only in a number in their names, which makes them a curve.

local amounts = require "benchlab.format.amounts"

local curves = {}

---@class CurvePoint
---@field name string such as "sort/impl=radix/size=1000", or "BM_sort/1000"
---@field side string? "old" or "new"
---@field value number
---@field rate string? its unit, such as "B/s", when it is a rate and not the metric

---@class Curve
---@field title string
---@field rate string?
---@field ticks { at: number, label: string }[] ascending; a label is only ever an amount
---@field lines { name: string, values: (number|false)[] }[] with a value for each tick

---Each number in a name after its first part, with what is left of the name without it.
---@param name string
---@return { family: string, key: string, at: number, label: string, rest: string }[]
local function numbers_in(name)
  local parts, found = {}, {}
  for part in name:gsub("%-%d+$", ""):gmatch "[^/]+" do
    parts[#parts + 1] = part
  end
  for i = 2, #parts do
    local key, label = parts[i]:match "^(.-)[=:]?([^=:]*)$"
    local at, family, rest = amounts.amount(label), { parts[1] }, {}
    for k = 2, at and #parts or 0 do
      local is_parameter = parts[k]:find "[=:]" or amounts.amount(parts[k])
      if k ~= i then table.insert(is_parameter and rest or family, parts[k]) end
    end
    found[#found + 1] = at
      and {
        family = table.concat(family, "/"),
        key = key ~= "" and key or ("argument " .. i - 1),
        at = at,
        label = label,
        rest = table.concat(rest, "/"),
      }
  end
  return found
end

---@param draft table
---@return Curve
local function finish(draft)
  table.sort(draft.ticks, function(a, b)
    return a.at < b.at
  end)
  local lines = {}
  for l, name in ipairs(draft.names) do
    lines[l] = { name = name, values = {} }
    for t, tick in ipairs(draft.ticks) do
      lines[l].values[t] = draft.values[name][tick.at] or false
    end
  end
  return { title = draft.title, rate = draft.rate, ticks = draft.ticks, lines = lines }
end

---@param points CurvePoint[]
---@return Curve[]
function curves.of(points)
  local drafts, list = {}, {}
  for _, point in ipairs(points) do
    for _, number in ipairs(numbers_in(point.name)) do
      local title = ("%s%s by %s"):format(
        number.family,
        point.rate and ": " .. point.rate or "",
        number.key
      )
      if not drafts[title] then
        drafts[title] =
          { title = title, rate = point.rate, ticks = {}, seen = {}, names = {}, values = {} }
        drafts[#drafts + 1] = drafts[title]
      end
      local draft, name =
        drafts[title], (number.rest .. " " .. (point.side or "")):match "^ ?(.-) ?$"
      if not draft.seen[number.at] then
        table.insert(draft.ticks, { at = number.at, label = number.label })
      end
      if not draft.values[name] then table.insert(draft.names, name) end
      draft.seen[number.at], draft.values[name] = true, draft.values[name] or {}
      draft.values[name][number.at] = point.value
    end
  end
  for _, draft in ipairs(drafts) do
    list[#list + 1] = draft.ticks[2] and finish(draft) or nil
  end
  return list
end

return curves
