-- A case that has been set up: its hooks, of whatever kind, bound to one sampler.

local amounts = require "benchlab.format.amounts"
local bench = require "benchlab.core.bench"
local cases = require "benchlab.bench.suite.cases"
local command = require "benchlab.bench.suite.command"
local core_counters = require "benchlab.core.counters"
local counters = require "benchlab.bench.machine.counters"

local instance = {}

---@class Instance
---@field case Case
---@field sampler Sampler
---@field p table
---@field state any what `setup` returned, or else `p`
---@field passes Pass[]
---@field refused table<string, string> why each missing counter is missing
---@field private texts table<string, string>
---@field body BoundCommand?
---@field private pass Pass?
local Instance = {}
Instance.__index = Instance

---@param hook CommandHook
---@return BoundCommand
function Instance:bind_command(hook)
  return command.bind(hook, self.texts, self.case.suite.folder)
end

---Calls `setup` or `teardown`.
---@param hook Hook?
---@return any result of a Lua function
function Instance:call(hook)
  local kind = cases.kind(hook)
  if type(hook) == "function" then return hook(self.state) end
  if kind == "native" then self.sampler:call(hook) end
  if kind == "command" then
    self:bind_command(hook --[[@as CommandHook]]):run()
  end
  return nil
end

---The loop is Lua's own, since a call from Lua costs half as much as a call from C.
---@param body function
---@param state any
---@return fun(n: integer)
function instance.loop(body, state)
  return function(n)
    local call, argument = body, state
    for _ = 1, n do
      call(argument)
    end
  end
end

---@param hook Hook?
---@return function|userdata|nil hook as a sampler takes it
---@return BoundCommand? command
function Instance:repeater(hook)
  local kind = cases.kind(hook)
  if kind == "lua" then
    return instance.loop(hook --[[@as function]], self.state)
  end
  if kind ~= "command" then
    return hook --[[@as userdata?]]
  end
  local bound = self:bind_command(hook --[[@as CommandHook]])
  return instance.loop(bound.run, bound), bound
end

---@param name string
---@param hook Hook|true `true` for one of the totals that a command keeps
---@return function|userdata|nil source
---@return string? reason
function Instance:reader(name, hook)
  local kind = cases.kind(hook)
  if kind == "native" then
    return hook --[[@as userdata]]
  end
  if kind == "lua" then
    return function()
      return hook(self.state)
    end
  elseif kind == "command" then
    local bound = self:bind_command(hook --[[@as CommandHook]])
    return function()
      return bound:read()
    end
  end
  if self.case.kind ~= "command" then return nil, "only commands have it" end
  return function()
    return self.body[name]
  end
end

---Reads the counters of a pass from now on.
---@param pass Pass? nil for none
function Instance:count(pass)
  self.sampler:count(pass and pass.sources or {})
  if (self.pass or {}).allocations ~= (pass or {}).allocations then
    core_counters.watch_allocations(pass and pass.allocations)
  end
  self.pass = pass
end

---Runs a batch. While allocations are counted the collector is stopped, since it shrinks Lua's stacks and
---their growing again would be charged to the body; one operation beforehand grows them.
---@param n integer
---@return integer time_ns
---@return integer elapsed_ns
---@return integer? preempted_ns
---@return integer suspensions
function Instance:run(n)
  if not (self.pass and self.pass.allocations) then return self.sampler:run(n) end
  local was_running = collectgarbage "isrunning"
  collectgarbage "step"
  collectgarbage "stop"
  local _restart <close> = setmetatable({}, {
    __close = function()
      if was_running then collectgarbage "restart" end
    end,
  })
  if self.case.kind == "lua" then self.sampler:run(1) end
  local time, elapsed, preempted, suspensions = self.sampler:run(n)
  return time, elapsed, preempted, suspensions
end

---Runs `teardown`. The first error stays the one that is raised.
---@param earlier any
function Instance:__close(earlier)
  self:count(nil)
  local ok, problem = pcall(self.call, self, self.case.benchmark.teardown)
  if not ok and not earlier then error(problem, 0) end
end

---@param case Case
---@param seed integer
---@return Parameter[]
---@return table<string, string> texts
local function parameters_of(case, seed)
  local list, texts = {}, { seed = tostring(seed) }
  for name, value in pairs(case.params) do
    texts[name] = cases.spell(value)
    local number = type(value) == "boolean" and (value and 1 or 0) or amounts.amount(value)
    list[#list + 1] = { name = name, text = texts[name], number = number }
  end
  return list, texts
end

---Runs `setup`. Close the result to run `teardown`.
---@param case Case
---@param seed integer
---@param wanted table<string, Hook|true> counters
---@param clock (fun(): integer)? in place of the real one
---@return Instance
function instance.open(case, seed, wanted, clock)
  local parameters, texts = parameters_of(case, seed)
  local p = cases.arguments(case, seed)
  local self = setmetatable({ case = case, texts = texts, p = p, state = p }, Instance)
  self.sampler = bench.case(parameters, seed, clock)
  -- Counters start before `setup`, so that they reach the threads that it starts and the pointers
  -- to malloc that it keeps.
  self.passes, self.refused = counters.plan(wanted, case.kind, function(name, hook)
    return self:reader(name, hook)
  end)
  self:count(self.passes[#self.passes].allocations and self.passes[#self.passes] or nil)
  math.randomseed(seed)
  local ok, state = pcall(self.call, self, case.benchmark.setup)
  self:count(nil)
  if not ok then error(state, 0) end
  if state ~= nil then self.state = state end
  self.sampler:set_data(self.state)

  local run, body = self:repeater(case.run)
  self.body = body
  self.sampler:bind(run, (self:repeater(case.benchmark.reset)))
  return self
end

return instance
