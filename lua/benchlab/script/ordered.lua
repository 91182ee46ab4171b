-- Named entries in an order that scripts adjust by name. Rules and sections are kept this way.

local fields = require "benchlab.format.fields"

---@class Ordered
---@field noun string
---@field [integer] { name: string }
local Ordered = {}
Ordered.__index = Ordered

---@return string[]
function Ordered:names()
  local names = {}
  for i, entry in ipairs(self) do
    names[i] = entry.name
  end
  return names
end

---@param name any
---@return integer? place
---@return string? message
function Ordered:find(name)
  for i, entry in ipairs(self) do
    if entry.name == name then return i end
  end
  return nil, fields.unknown(self.noun, name, self:names())
end

---Puts an entry before or after another; else in the place of the one of its name; else last.
---@param entry { name: string }
---@param where { before: string?, after: string? }
---@return string? problem
function Ordered:put(entry, where)
  local anchor, old = where.before or where.after, self:find(entry.name)
  if where.before and where.after then return "give `before` or `after`, not both" end
  if anchor == entry.name then return ("a %s cannot be next to itself"):format(self.noun) end
  if not anchor then
    self[old or #self + 1] = entry
    return nil
  end
  local known, message = self:find(anchor)
  if not known then return message end
  if old then table.remove(self, old) end
  table.insert(self, self:find(anchor) + (where.after and 1 or 0), entry)
  return nil
end

---@param name any
---@return string? problem
function Ordered:remove(name)
  local place, message = self:find(name)
  if place then table.remove(self, place) end
  return message
end

---@param noun string what an entry is called in messages
---@return Ordered
return function(noun)
  return setmetatable({ noun = noun }, Ordered)
end
