-- JSON. Reading is cjson's. Writing is ours, because cjson rounds to 14 digits and shuffles keys.

local files = require "benchlab.system.files"
local text = require "benchlab.core.text"

local json = {}

---Stands for null in a table, where nil cannot.
json.null = setmetatable({}, {
  __tojson = function()
    return "null"
  end,
})

---A table that is written as an object, even when empty, with the named members first and in that
---order. A named member that is nil is written as null.
---@param members table<string, any>?
---@param order string[]?
---@return table
function json.object(members, order)
  return setmetatable(members or {}, { __jsonorder = order or {} })
end

---@param object table
---@param order string[]
---@return string[]
local function member_names(object, order)
  local names, named, others = {}, {}, {}
  for i, name in ipairs(order) do
    names[i], named[name] = name, true
  end
  for name in pairs(object) do
    if not named[name] then others[#others + 1] = name end
  end
  table.sort(others)
  return table.move(others, 1, #others, #names + 1, names)
end

---@param value any
---@param indent string? nil for one line
---@return string
local function encode(value, indent)
  local kind = type(value)
  if kind == "string" then return text.json_string(value) end
  if kind == "number" then return value - value == 0 and text.exact(value) or "null" end
  if kind == "boolean" then return tostring(value) end
  if kind == "nil" then return "null" end

  local meta = getmetatable(value) or {}
  if meta.__tojson then return meta.__tojson(value, indent) end
  if kind ~= "table" then error("JSON cannot hold a " .. kind, 0) end

  local inner, items, flat = indent and indent .. "  ", {}, true
  local is_array = not meta.__jsonorder and (value[1] ~= nil or next(value) == nil)
  for i, key in ipairs(is_array and value or member_names(value, meta.__jsonorder or {})) do
    if is_array then
      items[i], flat = encode(key, inner), flat and type(key) == "number"
    else
      items[i] = text.json_string(key) .. (inner and ": " or ":") .. encode(value[key], inner)
    end
  end
  local open, close = is_array and "[" or "{", is_array and "]" or "}"
  if not inner or #items == 0 or (is_array and flat) then
    return open .. table.concat(items, inner and ", " or ",") .. close
  end
  return ("%s\n%s"):format(open, inner)
    .. table.concat(items, ",\n" .. inner)
    .. "\n"
    .. indent
    .. close
end

---Numbers are exact, and null when not finite. Keys are sorted, except as `json.object` says. An
---empty table is an array. A value whose metatable has `__tojson(value, indent)` writes itself.
---@param value any
---@return string text indented, with a final line end
function json.encode(value)
  return encode(value, "") .. "\n"
end

---@param value any
---@return string text as `json.encode` gives it, but on one line and without spaces
function json.compact(value)
  return encode(value, nil)
end

---Numbers come back as floats, and null as `cjson.null`, which is not false: check types.
---@param source string
---@param name string for the message
---@return any value
---@return string? message with the line
function json.decode(source, name)
  local ok, result = pcall(require("cjson").decode, source)
  if ok then return result end
  local problem, at = tostring(result):match "^(.*) at character (%d+)"
  local _, line_ends = source:sub(1, (tonumber(at) or 1) - 1):gsub("\n", "")
  return nil, ("%s:%d: not valid JSON: %s"):format(name, line_ends + 1, problem or result)
end

---@param path string
---@return any value
---@return string? message
function json.read(path)
  local source, message = files.read_text(path)
  if not source then return nil, message end
  return json.decode(source, path)
end

return json
