-- Hooks that run a program: `bl.command` and `bl.shell`.

local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local process = require "benchlab.system.process"
local shell = require "benchlab.system.shell"

local command = {}

---@class CommandHook
---@field words string[]?
---@field line string? for the shell

local CommandHook = { __name = "benchlab.command" }

---@param value any
---@return boolean
function command.is_hook(value)
  return getmetatable(value) == CommandHook
end

---@param words (string|number)[] the program and its arguments; `{key}` stands for a parameter
---@return CommandHook
function command.command(words)
  if type(words) ~= "table" or #words == 0 then
    error('bl.command takes a list, as in bl.command { "gzip", "-9" }; bl.shell takes a line', 2)
  end
  local copy = {}
  for key, word in pairs(words) do
    if math.type(key) ~= "integer" or (type(word) ~= "string" and type(word) ~= "number") then
      error(("bl.command takes only a list of words, and [%s] is not one"):format(key), 2)
    end
    copy[key] = tostring(word)
  end
  return setmetatable({ words = copy }, CommandHook)
end

---@param line string for the system's shell; `{key}` stands for a parameter, quoted
---@return CommandHook
function command.shell(line)
  if type(line) ~= "string" then error('bl.shell takes a line, as in bl.shell "a | b"', 2) end
  return setmetatable({ line = line }, CommandHook)
end

---Braces that name no parameter are the program's own, as in awk's `{print}` or `${HOME}`.
---@param template string
---@param texts table<string, string>
---@param for_shell boolean?
---@return string
local function fill(template, texts, for_shell)
  return (
    template:gsub("()(%$?){([%a_][%w_]*)}()", function(at, dollar, key, after)
      if dollar ~= "" and for_shell then return nil end
      if not texts[key] then
        local unknown = fields.unknown("parameter", key, fields.names(texts))
        if #key > 3 and unknown:find "did you mean" then failure.raise(unknown) end
        return nil
      end
      if not for_shell then return dollar .. texts[key] end
      return shell.quote(texts[key], template:sub(1, at - 1), template:sub(after))
    end)
  )
end

---A command with its parameters filled in, and the running totals of all its runs.
---@class BoundCommand
---@field program Program
---@field line string? that the program, a shell, is to run
---@field user_ns integer
---@field system_ns integer
---@field peak_rss_bytes integer
---@field is_followed boolean? whether to keep an account of how its runs are scheduled
---@field private scheduling { cpu: integer, helpers: integer, delay: integer }
---@field private errors file*
local Bound = {}
Bound.__index = Bound

local MOST_QUOTED = 2000

---Runs it once, with no input and its output thrown away. Raises unless it succeeds.
function Bound:run()
  local earlier = self.errors:seek "end"
  local child <close> = failure.check(process.start(self.program))
  local cpu, delay, ending
  if self.is_followed then
    cpu, delay = child:follow()
  end
  repeat
    ending = child:wait()
  until ending
  ---@cast ending -nil
  if ending.status ~= 0 then
    self.errors:seek("set", math.max(earlier, self.errors:seek "end" - MOST_QUOTED))
    local said = self.errors:read("a"):match "^%s*(.*%S)"
    failure.raise("%s %s%s", self:title(), process.describe(ending), said and ": " .. said or "")
  end
  self.user_ns = self.user_ns + ending.user_ns
  self.system_ns = self.system_ns + ending.system_ns
  self.peak_rss_bytes = self.peak_rss_bytes + ending.peak_bytes
  local totals = self.scheduling
  totals.cpu, totals.delay = totals.cpu + (cpu or 0), cpu and totals.delay + delay or -1
  totals.helpers = totals.helpers + (cpu and ending.user_ns + ending.system_ns - cpu or 0)
end

---How the runs since the last call were scheduled.
---@return integer cpu_ns of the program's first thread
---@return integer other_threads_ns of its other threads and its children
---@return integer delay_ns spent waiting for a CPU; -1 when that is unknown
function Bound:take_scheduling()
  local totals = self.scheduling
  self.scheduling = { cpu = 0, helpers = 0, delay = 0 }
  return totals.cpu, totals.helpers, totals.delay
end

---@return string
function Bound:title()
  return ("`%s`"):format(self.line or table.concat(self.program, " "))
end

---Runs it as a counter.
---@return number total that it printed
function Bound:read()
  local printed =
    failure.check(process.output { cwd = self.program.cwd, table.unpack(self.program) })
  return failure.check(
    tonumber(printed),
    ("the counter %s must print one number"):format(self:title())
  )
end

---@param hook CommandHook
---@param texts table<string, string> the parameters
---@param folder string where it runs
---@return BoundCommand
function command.bind(hook, texts, folder)
  local line = hook.line and fill(hook.line, texts, true)
  local program = line and process.shell(line) or {}
  for i, word in ipairs(hook.words or {}) do
    program[i] = fill(word, texts)
  end
  local errors = failure.check(io.tmpfile())
  program.cwd, program.stdin, program.stdout, program.stderr = folder, false, false, errors
  local bound = {
    program = program,
    line = line,
    errors = errors,
    user_ns = 0,
    system_ns = 0,
    peak_rss_bytes = 0,
    scheduling = { cpu = 0, helpers = 0, delay = 0 },
  }
  return setmetatable(bound, Bound)
end

return command
