-- Declaring benchmarks, and loading the file that does. Nothing here runs a hook.

local cases = require "benchlab.bench.suite.cases"
local fields = require "benchlab.format.fields"
local files = require "benchlab.system.files"
local scripts = require "benchlab.script"
local settings = require "benchlab.bench.suite.settings"

local suite = {}

---A Lua function, a function of `bl.native`, or a command.
---@alias Hook function|userdata|CommandHook

---@class Benchmark: BenchSettings
---@field run Hook|table<string, Hook>
---@field params table<string, any>?
---@field setup Hook?
---@field reset Hook?
---@field teardown Hook?
---@field baseline table<string, any>?
---@field work table<string, number>|(fun(p: table): table<string, number>)?

---@class Suite
---@field script Script
---@field folder string that its paths are relative to
---@field cases Case[]
---@field named table<string, Case>
---@field defaults BenchSettings
---@field seed integer?

---The suite that is loading, or else the one that loaded last.
---@type Suite
suite.current = {
  script = { source = "", path = "", embedded = true },
  folder = ".",
  cases = {},
  named = {},
  defaults = {},
}

local HOOK = "function|userdata|table"
local FIELDS = {
  run = HOOK,
  setup = HOOK,
  reset = HOOK,
  teardown = HOOK,
  params = "table",
  baseline = "table",
  work = "function|table",
}
for name, types in pairs(settings.FIELDS) do
  FIELDS[name] = types
end

---@param name string
---@param benchmark Benchmark
---@return string? problem
local function declare(name, benchmark)
  local problem = fields.problem(benchmark, FIELDS) or settings.problem(benchmark)
  if problem then return problem end
  local declared, reason = cases.of(name, benchmark, suite.current)
  for _, case in ipairs(declared or {}) do
    if suite.current.named[case.name] then return ("'%s' is declared twice"):format(case.name) end
    suite.current.named[case.name] = case
    table.insert(suite.current.cases, case)
  end
  return reason
end

---Declares a benchmark: `bl.bench "name" { run = ... }`, or `bl.bench("name", { run = ... })`.
---@param name string
---@param benchmark Benchmark?
---@return fun(benchmark: Benchmark)
function suite.bench(name, benchmark)
  if type(name) ~= "string" or name == "" then
    error('a benchmark needs a name, as in bl.bench "name" { run = ... }', 2)
  end
  local function finish(given, level)
    local problem = declare(name, given)
    if problem then error(problem, level or 2) end
  end
  if benchmark ~= nil then finish(benchmark, 3) end
  return finish
end

---Sets what every benchmark of the suite gets unless it, or the command line, says otherwise.
---@param given BenchSettings
function suite.defaults(given)
  local problem = fields.problem(given, settings.FIELDS) or settings.problem(given)
  if problem then error(problem, 2) end
  for name, value in pairs(given) do
    suite.current.defaults[name] = value
  end
end

---@param path string
---@return string path the same file, if the path was relative to the suite
function suite.path(path)
  if files.is_absolute(path) then return path end
  return suite.current.folder .. "/" .. path
end

---Runs a suite's file. Its errors are raised, with their file and line.
---@param script Script
---@param seed integer
---@return Suite
function suite.load(script, seed)
  local folder = script.embedded and "." or files.split(script.path)
  suite.current = { script = script, folder = folder, cases = {}, named = {}, defaults = {} }
  if not script.embedded then
    package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(folder, folder, package.path)
    local suffix = require("benchlab.core.native").suffix
    package.cpath = ("%s/?%s;%s"):format(folder, suffix, package.cpath)
  end
  suite.current.seed = seed
  math.randomseed(seed)
  scripts.run(script)
  math.randomseed()
  return suite.current
end

return suite
