-- The two containers of frame logs, CSV and CapFrameX's JSON, read into tables without interpreting them.

local columns = require "benchlab.trace.logs.columns"
local csv = require "benchlab.core.csv"
local engine = require "benchlab.core.table"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local units = require "benchlab.format.units"

require "benchlab.format.query"

local sources = {}

---@class LogSource
---@field path string as messages name the file
---@field rows Table with each one's `line`; in JSON that is its number in its run
---@field is_json boolean?
---@field names string[] of the columns c1, c2 and so on, as the file has them
---@field column table<string, string> by key, the column's name in `rows`
---@field application string? when no column names it
---@field run integer? which of several runs in the file it is

local HEADER_LINES, MOST_RUNS = 200, 256
local SAMPLE_BYTES, TAIL_BYTES = 65536, 64

local NOT_LOGS = {
  ["^0%.1%% min fps"] = "MangoHud's summary: give the log beside it, without _summary",
  ["^timestamp.application.log name"] = "FrameView's summary: give the _Log.csv of one capture",
  ["hardware monitoring log"] = "an Afterburner log, which polls once a second and has no frames",
  ["^frames.%s*time %(ms%).%s*min"] = "Fraps's summary: give the frametimes.csv beside it",
  ["^fps%s*$"] = "Fraps's count of frames in each second: give the frametimes.csv beside it",
}

---@param line string
---@param separator string
---@return string[] names
---@return table<string, string> column
local function split_header(line, separator)
  local names, column = {}, {}
  for name in (line .. separator):gmatch("(.-)" .. separator:gsub("%p", "%%%0")) do
    names[#names + 1] = name:match('^.*[^%s"]', name:find '[^%s"]' or 1) or ""
    local key = columns.key(names[#names])
    column[key] = column[key] or ("c" .. #names)
  end
  return names, column
end

---The header is the first line with a frame time, however it is separated.
---@param text string
---@param path string
---@return { names: string[], column: table<string, string>, separator: string, line: integer, stop: integer }
local function find_header(text, path)
  local start = 1
  for number = 1, HEADER_LINES do
    local stop = text:find("\n", start, true) or #text + 1
    local line = stop - start <= csv.LONGEST_LINE and text:sub(start, stop - 1) or ""
    for pattern, what in pairs(number == 1 and NOT_LOGS or {}) do
      if line:lower():find(pattern) then failure.raise("%s is %s", path, what) end
    end
    for separator in (columns.may_have_frame_time(line) and ",;\t|" or ""):gmatch "." do
      local names, column = split_header(line, separator)
      if columns.have_frame_time(column) and (#names > 1 or not line:find "[,;\t|]") then
        if #names > csv.MOST_COLUMNS then
          failure.raise("%s:%d: more than %d columns", path, number, csv.MOST_COLUMNS)
        end
        return {
          names = names,
          column = column,
          separator = #names > 1 and separator or ";",
          line = number,
          stop = stop,
        }
      end
    end
    start = stop + 1
  end
  local advice = "no header names MsBetweenPresents or FrameTime, as those of PresentMon, OCAT, "
    .. "FrameView, CapFrameX and MangoHud do, nor Frame and Time (ms), as that of Fraps does"
  error(
    ("%s is neither a trace nor a frame log: %s%s"):format(path, advice, files.encoding_hint(text)),
    0
  )
end

---Goes by the numbers that can be read in one way only. With none, 16,667 is a frame time's
---fraction far more often than it is thousands.
---@param body string
---@param separator string
---@return string
local function find_decimal_mark(body, separator)
  local sample = body:sub(1, SAMPLE_BYTES)
  local votes, weak = { ["."] = 0, [","] = 0 }, { ["."] = 0, [","] = 0 }
  if separator == "," then
    sample = sample
      :gsub('"[^"\n]*"', function(cell)
        return (cell:gsub(",", "\1"))
      end)
      :gsub(",", ";")
      :gsub("\1", ",")
  end
  for whole, mark, fraction in sample:gmatch "%f[%w.,]([%d.,]*%d)([.,])(%d+)%f[^%w.,]" do
    local other = mark == "." and "," or "."
    local is_clear = whole:find(other, 1, true)
      or not whole:find "[.,]" and (#fraction ~= 3 or #whole > 3 or whole:find "^0")
    local tally = is_clear and votes or weak
    tally[mark] = tally[mark] + 1
  end
  if votes["."] == votes[","] then votes = weak end
  return votes[","] > votes["."] and "," or "."
end

---A program that is killed leaves half a line. Without its line end, a row is taken as whole only
---if it has as many cells as the one before.
---@param rows Table
---@param tail string the end of the text
---@return boolean
local function is_last_cut(rows, tail)
  return #rows >= 2
    and not tail:find "\n%s*$"
    and rows[#rows].cells < rows[#rows - 1].cells
    and not (#rows == 2 and rows[2].cells > 12)
end

---MangoHud and Fraps name the program only in the file's name.
---@param path string
---@return string?
local function program_in(path)
  local name = path:gsub("%.gz$", ""):match "[^/\\]*$"
  return name:match "^(.+)_%d%d%d%d%-%d%d%-%d%d_[%d-]+%.csv$"
    or name:match "^(.+) %d%d%d%d%-%d%d%-%d%d [%d-]+ frametimes%.csv$"
end

---@param text string the start of the file
---@param read fun(): string? the rest
---@param path string
---@param warnings string[]
---@return LogSource[]
local function read_csv(text, read, path, warnings)
  local header, kinds = find_header(text, path), {}
  local body, column = text:sub(header.stop + 1), header.column
  for i, name in ipairs(header.names) do
    kinds[i] = columns.kind(columns.key(name))
  end
  local tail
  local function next_piece()
    local piece = not tail and body or read()
    tail = ((tail or "") .. (piece or ""):sub(-TAIL_BYTES)):sub(-TAIL_BYTES)
    return piece
  end
  local rows, strange = csv.read(next_piece, {
    separator = header.separator,
    decimal_mark = find_decimal_mark(body, header.separator),
    first_line = header.line + 1,
    unquoted_names = column.application == "c1" and column.processid == "c2" and 1 or nil,
  }, kinds)
  rows = failure.check(rows, ("%s:%s"):format(path, strange))

  if is_last_cut(rows, tail) then
    table.insert(
      warnings,
      ("%s:%d: the last line is cut off, and is left out"):format(path, rows[#rows].line)
    )
    rows = rows:take(#rows - 1)
  end
  local frame_time = column[columns.of_frame_time(column)[1] or "time(ms)"]
  local unread = strange[tonumber(frame_time:sub(2))]
  if unread then
    local message = "%s:%d: this frame time is not a number; %s left out"
    table.insert(
      warnings,
      message:format(path, unread.line, units.counted(unread.count, "such row is", "such rows are"))
    )
  end
  local short = rows:where("cells > 1 and cells < $place", { place = tonumber(frame_time:sub(2)) })
  if #short > 0 then
    local message =
      "%s:%d: this line ends before its frame time, as when a cell holds a line break; %s left out"
    table.insert(
      warnings,
      message:format(path, short[1].line, units.counted(#short, "such line is", "such lines are"))
    )
  end
  local application = program_in(path)
  return {
    { path = path, rows = rows, names = header.names, column = column, application = application },
  }
end

---@param list any
---@param name string
---@return any[]? values nil when the array says nothing
local function capture_values(list, name)
  local values, says_something = {}, false
  for i, value in ipairs(type(list) == "table" and list or {}) do
    if name == "Dropped" then
      values[i], says_something = (value == true or value == 1) and "1" or "0", true
    elseif type(value) == "number" then
      values[i], says_something = value, says_something or value ~= 0
    end
  end
  return says_something and values or nil
end

---@param text string
---@param path string
---@return LogSource[]
local function read_capframex(text, path)
  local document = failure.check(json.decode(text, path))
  local info, runs, found =
    type(document.Info) == "table" and document.Info or {}, document.Runs, {}
  runs = type(runs) == "table" and runs or {}
  if #runs > MOST_RUNS then failure.raise("%s has more than %d runs", path, MOST_RUNS) end
  for number, run in ipairs(runs) do
    local data = type(run) == "table" and run.CaptureData
    if type(data) == "table" and capture_values(data.MsBetweenPresents, "") then
      local source, list = { names = {}, column = {}, run = #runs > 1 and number or nil }, {}
      for _, name in ipairs(require("benchlab.format.fields").names(data)) do
        local values = (name == "Dropped" or columns.kind(columns.key(name)) == "number")
          and capture_values(data[name], name)
        if values and #list == csv.MOST_COLUMNS then
          failure.raise("%s: a run has more than %d columns", path, csv.MOST_COLUMNS)
        elseif values then
          list[#list + 1] = { name = "c" .. #list + 1, values = values }
          source.names[#list], source.column[columns.key(name)] = name, list[#list].name
        end
      end
      local count = #data.MsBetweenPresents
      list[#list + 1] = { name = "line", values = engine.sequence(count):values "i" }
      source.path, source.is_json, source.rows = path, true, engine.from_columns(list, count)
      source.application = type(info.ProcessName) == "string" and info.ProcessName:sub(1, 1024)
        or nil
      found[#found + 1] = source
    end
  end
  if #found == 0 then
    failure.raise(
      "%s is JSON, but not a CapFrameX capture: it has no Runs[].CaptureData.MsBetweenPresents",
      path
    )
  end
  return found
end

---Enough of a file to find its header and its decimal mark in; or all of it, if it is JSON.
---@param read fun(): string?
---@return string
local function read_start(read)
  local pieces, lines, beyond, is_json = {}, 0, 0, false
  for piece in read do
    is_json = is_json or #pieces == 0 and piece:find "^%s*{" ~= nil
    pieces[#pieces + 1] = piece
    local stop = 0
    while lines < HEADER_LINES and stop < #piece do
      lines, stop = lines + 1, piece:find("\n", stop + 1, true) or #piece
    end
    beyond = beyond + #piece - stop
    if beyond >= SAMPLE_BYTES and not is_json then break end
  end
  return table.concat(pieces)
end

---@param read fun(): string? as `files.text_pieces` gives it
---@param path string
---@param warnings string[] is added to
---@return LogSource[]
function sources.read(read, path, warnings)
  local text = read_start(read)
  if text == "" then failure.raise("%s is empty: check the program that wrote it", path) end
  if text:find "^%s*{" then return read_capframex(text, path) end
  return read_csv(text, read, path, warnings)
end

return sources
