-- Turns a benchmark into its cases: one for every combination of its parameters.

local command = require "benchlab.bench.suite.command"
local fields = require "benchlab.format.fields"
local native = require "benchlab.core.native"
local text = require "benchlab.core.text"

local cases = {}

local MOST_CASES = 100000

---@alias HookKind "lua"|"native"|"command"

---@class Case
---@field name string
---@field family string the name of its benchmark
---@field params table<string, string|number|boolean>
---@field run Hook
---@field kind HookKind of `run`
---@field benchmark Benchmark
---@field suite Suite
---@field baseline string? the name of the case that it is compared with

---@param hook any
---@return HookKind?
function cases.kind(hook)
  return type(hook) == "function" and "lua"
    or native.is_hook(hook) and "native"
    or command.is_hook(hook) and "command"
    or nil
end

---@param value string|number|boolean
---@return string text as it stands in a name or a command
function cases.spell(value)
  if type(value) ~= "number" then return tostring(value) end
  return text.exact(math.tointeger(value) or value)
end

---@param family string
---@param params table<string, any>
---@return string
local function name_of(family, params)
  local parts = { family }
  for i, key in ipairs(fields.names(params)) do
    parts[i + 1] = key .. "=" .. cases.spell(params[key])
  end
  return table.concat(parts, "/")
end

---@param benchmark Benchmark
---@return string? problem
local function hook_problem(benchmark)
  local run = benchmark.run
  if not run then return "field 'run' is missing" end
  local hooks = { setup = benchmark.setup, reset = benchmark.reset, teardown = benchmark.teardown }
  if type(run) == "table" and not cases.kind(run) then
    if run[1] or not next(run) then
      return "a table for 'run' names each hook: { old = f, new = g }"
    end
    for impl, hook in pairs(run) do
      hooks["run." .. tostring(impl)] = hook
    end
  else
    hooks.run = run
  end
  for name, hook in pairs(benchmark.counters or {}) do
    if type(name) == "string" then hooks["counters." .. name] = hook end
  end
  for _, name in ipairs(fields.names(hooks)) do
    if not cases.kind(hooks[name]) then
      return ("field '%s' must be a function, a native function or a command"):format(name)
    end
  end
  return nil
end

---@param benchmark Benchmark
---@return table<string, any[]>? axes the values of each parameter
---@return string? problem
local function axes_of(benchmark)
  local axes, count = {}, 1
  for key, given in pairs(benchmark.params or {}) do
    if type(key) ~= "string" then return nil, "'params' names each list: { size = { 1, 2 } }" end
    axes[key] = type(given) == "table" and given or { given }
    if #axes[key] == 0 then return nil, ("parameter '%s' has no list of values"):format(key) end
    for _, value in ipairs(axes[key]) do
      if not ("string number boolean"):find(type(value)) then
        return nil,
          ("parameter '%s' takes strings, numbers and booleans, not a %s"):format(key, type(value))
      end
    end
    count = count * #axes[key]
    if count > MOST_CASES then return nil, ("'params' makes over %d cases"):format(MOST_CASES) end
  end
  if not cases.kind(benchmark.run) then
    if axes.impl then return nil, "the parameter 'impl' comes from 'run', which is a table" end
    axes.impl = fields.names(benchmark.run --[[@as table]])
  end
  return axes
end

---@param params table
---@param changes table
---@return table params a changed copy
local function with(params, changes)
  local copy = {}
  for _, source in ipairs { params, changes } do
    for key, value in pairs(source) do
      copy[key] = value
    end
  end
  return copy
end

---@param axes table<string, any[]>
---@return table[] combinations in which the last key in the alphabet changes fastest
local function combine(axes)
  local combinations = { {} }
  for _, key in ipairs(fields.names(axes)) do
    local longer = {}
    for _, params in ipairs(combinations) do
      for _, value in ipairs(axes[key]) do
        longer[#longer + 1] = with(params, { [key] = value })
      end
    end
    combinations = longer
  end
  return combinations
end

---@param baseline table<string, any>
---@param axes table<string, any[]>
---@return string? problem
local function baseline_problem(baseline, axes)
  if not next(baseline) then return "'baseline' gives parameter values: { impl = \"old\" }" end
  for key, wanted in pairs(baseline) do
    if not axes[key] then return fields.unknown("baseline parameter", key, fields.names(axes)) end
    local known, found = {}, false
    for i, value in ipairs(axes[key]) do
      known[i], found = cases.spell(value), found or value == wanted
    end
    if not found then return fields.unknown("baseline " .. key, wanted, known) end
  end
  return nil
end

---@param family string
---@param benchmark Benchmark
---@param suite Suite
---@return Case[]? cases
---@return string? problem
function cases.of(family, benchmark, suite)
  local problem = hook_problem(benchmark)
  if problem then return nil, problem end
  local axes, reason = axes_of(benchmark)
  problem = reason or axes and benchmark.baseline and baseline_problem(benchmark.baseline, axes)
  if problem or not axes then return nil, problem end

  local list = {}
  for i, params in ipairs(combine(axes)) do
    local run = cases.kind(benchmark.run) and benchmark.run or benchmark.run[params.impl]
    list[i] = {
      name = name_of(family, params),
      family = family,
      params = params,
      run = run,
      kind = cases.kind(run),
      benchmark = benchmark,
      suite = suite,
      baseline = benchmark.baseline and name_of(family, with(params, benchmark.baseline)),
    }
  end
  return list
end

---What a case's Lua hooks get as `p`: its own copy of the parameters, and the seed.
---@param case Case
---@param seed integer
---@return table
function cases.arguments(case, seed)
  return setmetatable(with(case.params, {}), { __index = { seed = seed } })
end

return cases
