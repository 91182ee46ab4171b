-- What Tab offers at the prompt. It follows fields and looks at columns, but never runs user code.

local catalog = require "benchlab.trace.catalog"
local engine = require "benchlab.core.table"
local query = require "benchlab.format.query"

local FUNCTIONS = {
  "count(",
  "sum(",
  "min(",
  "max(",
  "mean(",
  "median(",
  "first(",
  "p99(",
  "gap(",
  "abs(",
  "round(",
  "bucket(",
  "pow2(",
  "share(",
}

---@param path string names with dots between them
---@param globals table
---@return any
local function follow(path, globals)
  local ok, found = pcall(function()
    local value = globals
    for name in path:gmatch "[%w_]+" do
      value = value[name]
    end
    return value
  end)
  return ok and found or nil
end

---@param rows Table
---@return string[]
local function column_names(rows)
  local names = {}
  for i, column in ipairs(rows:columns()) do
    names[i] = column.name
  end
  return names
end

---The columns of whatever a path of references leads to.
---@param rows Table
---@param path string
---@return string[]
local function columns_behind(rows, path)
  local ok, first = pcall(function()
    return rows:where(path):take(1):values(path)[1]
  end)
  return ok and type(first) == "userdata" and column_names(engine.of_row(first)) or {}
end

---Inside an expression: the columns of the tables that the line names, and names that it has made.
---@param line string
---@param path string? the references before the word
---@param globals table
---@return string[]
local function in_expression(line, path, globals)
  local names = path and {} or table.move(FUNCTIONS, 1, #FUNCTIONS, 1, {})
  for named in line:gsub('"[^"]*"', ""):gmatch "[%a_][%w_.]*" do
    local rows = follow(named, globals)
    if query.is_table(rows) then
      local more = path and columns_behind(rows, path) or column_names(rows)
      table.move(more, 1, #more, #names + 1, names)
    end
  end
  for made in (path and "" or line):gmatch '[",]%s*([%a_][%w_]*)%s*=[^=]' do
    names[#names + 1] = made
  end
  return names
end

---@param value any
---@param mark string "." or ":"
---@return string[]
local function members_of(value, mark)
  local names = {}
  if type(value) == "table" and rawget(value, "info") and rawget(value, "whole") then
    if mark == ":" then return { "explain", "has", "unwind", "window" } end
    for _, name in ipairs(catalog.NAMES) do
      names[#names + 1] = value:has(name) and name or nil
    end
    return table.move({ "info", "span" }, 1, 2, #names + 1, names)
  end
  -- What a call returns is not known, but after a colon it is most likely a table.
  if mark == ":" and type(value) ~= "table" then
    value = type(value) == "string" and string or engine.methods
  end
  if query.is_table(value) or (type(value) ~= "table" and type(value) ~= "userdata") then
    return names
  end
  for name in
    select(2, pcall(pairs, value)), --[[@as function]]
    value
  do
    names[#names + 1] = type(name) == "string" and name or nil
  end
  return names
end

---@param line string up to the cursor
---@param globals table
---@return string[] completions sorted, each starting with the word
---@return integer length of the word that they would replace
return function(line, globals)
  local before, word = line:match "^(.-)([%w_]*)$"
  local path, mark = before:match "([%w_.]*)([.:])$"
  local is_quoted = before:gsub('"[^"]*"', ""):gsub("'[^']*'", ""):find "[\"']"
  local names
  if is_quoted then
    names = in_expression(before, mark == "." and path or nil, globals)
  elseif mark then
    names = members_of(path ~= "" and follow(path, globals) or nil, mark)
  else
    names = members_of(_G, ".")
    for name in next, globals do
      names[#names + 1] = tostring(name)
    end
  end

  local completions = {}
  for _, name in ipairs(names) do
    if name:sub(1, #word) == word then completions[name] = true end
  end
  return require("benchlab.format.fields").names(completions), #word
end
