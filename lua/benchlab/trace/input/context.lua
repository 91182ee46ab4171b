-- context.json, which lies beside a Linux recording and holds what the kernel's events do not: the
-- paths of files, and when the game's cgroup was throttled. Its times are on the monotonic clock.

local capture = require "benchlab.trace.input.capture"
local json = require "benchlab.format.json"
local query = require "benchlab.format.query"

local context = {}

---@class TraceContext
---@field files Table `ts`, `id` and `path`: from then on, the trace's name for a file means this path
---@field throttles Table spans in which throttling ended, and the time that it had `lost`
---@field problem string? why the file is of no use

---@param names FileName[]
---@param throttles Throttle[]
---@return string text
function context.encode(names, throttles)
  return json.compact { files = names, throttles = throttles }
end

---@param value any
---@return integer?
local function as_time(value)
  return type(value) == "number" and math.abs(value) < 2 ^ 60 and math.floor(value) or nil
end

---@param list any
---@param convert fun(entry: table, from: integer): table?
---@return table[] rows for the entries that make sense
local function rows_of(list, convert)
  local rows = {}
  for _, entry in ipairs(type(list) == "table" and list or {}) do
    local from = type(entry) == "table" and as_time(entry.from)
    rows[#rows + 1] = from and convert(entry, from) or nil
  end
  return rows
end

---@param recording string the path of a trace
---@param info TraceInfo
---@return TraceContext
function context.read(recording, info)
  local path = info.format == "perf" and capture.beside(recording, capture.CONTEXT)
  local document, problem
  if path then
    document, problem = json.read(path)
  end
  document = type(document) == "table" and document or {}
  local names = rows_of(document.files, function(entry, from)
    if type(entry.id) ~= "string" or type(entry.path) ~= "string" then return nil end
    return { ts = from - info.zero_ticks, id = entry.id, path = entry.path }
  end)
  local throttles = rows_of(document.throttles, function(entry, from)
    local to, lost = as_time(entry.to), as_time(entry.lost)
    return to and lost and { ts = from - info.zero_ticks, dur = to - from, lost = lost }
  end)
  return {
    files = query.table(names, "ts:moment, id, path"):sort "ts",
    throttles = query.table(throttles, "ts:moment, dur:time, lost:time"):sort "ts",
    problem = problem,
  }
end

---A file that was open all along may be noted only at the end, so its first path holds before too.
---@param transfers Table
---@param names Table
---@return Table transfers with paths in `file`, where they are known
function context.name_files(transfers, names)
  if #names == 0 then return transfers end
  local columns = {}
  for i, column in ipairs(transfers:columns()) do
    columns[i] = column.name == "file" and "file = latest.path or first.path or file" or column.name
  end
  return transfers
    :asof(names, { as = "latest", on = { "file", "id" } })
    :join(names:group("id", "path = first(path)"), { as = "first", on = { "file", "id" } })
    :select(table.concat(columns, ", "))
end

return context
