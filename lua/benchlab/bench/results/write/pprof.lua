-- Writes profiles in pprof's format: one gzipped protocol buffer (profile.proto).

local fields = require "benchlab.format.fields"
local gzip = require "benchlab.core.gzip"
local text = require "benchlab.core.text"

local pprof = {}

---@param number integer
---@return string
local function varint(number)
  local bytes = {}
  while number >> 7 ~= 0 do
    bytes[#bytes + 1], number = number & 0x7F | 0x80, number >> 7
  end
  bytes[#bytes + 1] = number
  return string.char(table.unpack(bytes))
end

---@param tag integer
---@param value integer|string
---@return string
local function field(tag, value)
  if type(value) == "string" then return varint(tag << 3 | 2) .. varint(#value) .. value end
  return varint(tag << 3) .. varint(value)
end

local SAMPLE_TYPE, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING = 1, 2, 3, 4, 5, 6
local TIME, PERIOD_TYPE, PERIOD, COMMENT = 9, 11, 12, 13

local TYPES = {
  cpu = { { "samples", "count" }, { "cpu", "nanoseconds" } },
  memory = { { "alloc_objects", "count" }, { "alloc_space", "bytes" } },
}

---Numbers things as they first come, writing each one's definition then.
---@param parts string[]
---@param first integer
---@return fun(key: string, define: fun(id: integer): string): integer
local function numbering(parts, first)
  local ids, next_id = {}, first
  return function(key, define)
    if not ids[key] then
      ids[key], next_id = next_id, next_id + 1
      local definition = define(ids[key])
      parts[#parts + 1] = definition
    end
    return ids[key]
  end
end

---@param kind "cpu"|"memory"
---@param profiles table<string, CaseProfile> by case; each case becomes the root of its stacks
---@return string bytes
function pprof.encode(kind, profiles)
  local parts = {}
  local strings, functions, locations =
    numbering(parts, 0), numbering(parts, 1), numbering(parts, 1)

  local function add(tag, value)
    parts[#parts + 1] = field(tag, value)
  end
  local function string_id(words)
    return strings(words, function()
      return field(STRING, text.printable(words))
    end)
  end
  ---@param frame ProfileFrame
  local function location_id(frame)
    local key = frame.name .. "\0" .. frame.file
    local function_id = functions(key, function(id)
      return field(
        FUNCTION,
        field(1, id)
          .. field(2, string_id(frame.name))
          .. field(3, string_id(frame.name))
          .. field(4, string_id(frame.file))
      )
    end)
    return locations(key .. "\0" .. frame.line, function(id)
      return field(
        LOCATION,
        field(1, id) .. field(2, 1) .. field(4, field(1, function_id) .. field(2, frame.line))
      )
    end)
  end
  local function value_type(pair)
    return field(1, string_id(pair[1])) .. field(2, string_id(pair[2]))
  end

  string_id ""
  for _, pair in ipairs(TYPES[kind]) do
    add(SAMPLE_TYPE, value_type(pair))
  end
  add(PERIOD_TYPE, value_type(TYPES[kind][2]))
  add(PERIOD, 1)
  -- One mapping, which says that functions are named already, keeps pprof from seeking a binary.
  add(MAPPING, field(1, 1) .. field(5, string_id "benchlab") .. field(7, 1))
  add(TIME, os.time() * 1000000000)
  for _, name in ipairs(fields.names(profiles)) do
    local profile, root = profiles[name], location_id { name = name, file = "", line = 0 }
    add(
      COMMENT,
      string_id(
        ("%s: %d operations, %d samples dropped"):format(name, profile.operations, profile.dropped)
      )
    )
    for _, sample in ipairs(profile.samples) do
      local ids = {}
      for i, frame in ipairs(sample.frames) do
        ids[i] = varint(location_id(frame))
      end
      add(
        SAMPLE,
        field(1, table.concat(ids) .. varint(root))
          .. field(2, varint(sample.count) .. varint(sample.weight))
      )
    end
  end
  return gzip.compress(table.concat(parts))
end

return pprof
