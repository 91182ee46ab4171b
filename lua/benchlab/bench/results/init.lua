-- Reads the results of any benchmark tool that we know, recognising the format by its content.

local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local set = require "benchlab.bench.results.set"

local results = {}

local KNOWN = "benchlab, Go, Google Benchmark, hyperfine, Criterion or libtest"

---@param document any
---@return string? format
local function json_format(document)
  if type(document) ~= "table" then return nil end
  if document.schema then return "benchlab" end
  if type(document.benchmarks) == "table" then return "gbench" end
  return type(document.results) == "table" and not document.format and "hyperfine" or nil
end

---@param source string
---@return string? format
local function text_format(source)
  local function has_line(pattern)
    return source:find("^" .. pattern) or source:find("\n" .. pattern)
  end
  if has_line "Benchmark%S*[ \t]+%d+[ \t]" then return "go" end
  if has_line "test [^\n]* %.%.%. " or has_line "test result: " then return "libtest" end
  return (has_line "Benchmark%S" or has_line "goos: ") and "go" or nil
end

---@param source string decoded text
---@param path string for messages
---@return ResultSet?
---@return string? message
function results.parse(source, path)
  local document, format, message
  if source:find "^%s*{" then
    document, message = json.decode(source, path)
    format = json_format(document)
  end
  -- Colours survive in logs that were saved from a terminal.
  if not format and source:find("\27", 1, true) then source = source:gsub("\27%[[%d;]*m", "") end
  format = format or not document and text_format(source) or nil
  if not format then
    local problem = source:find "%S" and "holds no results of " .. KNOWN or "is empty"
    return nil, message or ("%s %s%s"):format(path, problem, files.encoding_hint(source))
  end
  local into = set.new(path, format)
  local _, invalid_at = utf8.len(source)
  if invalid_at then
    into:warn(select(2, source:sub(1, invalid_at):gsub("\n", "")) + 1, files.NOT_UTF8)
  end
  local problem = require("benchlab.bench.results.read." .. format)(into, source, document)
  return not problem and into or nil, problem
end

---@param path string a file, a Criterion folder, or "-" for standard input
---@return ResultSet?
---@return string? message
function results.read(path)
  if lfs.attributes(path, "mode") == "directory" then
    local into = set.new(path, "criterion")
    local problem = require "benchlab.bench.results.read.criterion"(into)
    return not problem and into or nil, problem
  end
  if path == "-" then
    local bytes, message = files.read_all(io.stdin, "standard input")
    if not bytes then return nil, message end
    return results.parse(files.decode(bytes), "standard input")
  end
  local source, message = files.read_text(path)
  if not source then return nil, message end
  return results.parse(source, path)
end

local MOST_WARNINGS = 20

---Most of what a command makes of its inputs lives until it ends, so collecting garbage wastes time.
local COLLECTOR_PAUSE = 400

---Reads an input that a command was given, and shows its warnings.
---@param path string
---@return ResultSet
function results.load(path)
  local terminal = require "benchlab.system.terminal"
  collectgarbage("incremental", COLLECTOR_PAUSE)
  local loaded = require("benchlab.system.failure").check(results.read(path))
  for i, warning in ipairs(loaded.warnings) do
    if i > MOST_WARNINGS then
      terminal.warn(("%s: and %d more"):format(path, #loaded.warnings - MOST_WARNINGS))
      break
    end
    terminal.warn(warning)
  end
  if not loaded.records[1] then terminal.warn(path .. ":1: it holds no measurements") end
  return loaded
end

return results
