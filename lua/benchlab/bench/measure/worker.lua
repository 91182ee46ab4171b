-- A worker process, seen from outside. Hooks run only in workers, so that one that crashes, hangs
-- or exits costs its own case and nothing else.

local core_channel = require "benchlab.core.channel"
local failure = require "benchlab.system.failure"
local messages = require "benchlab.bench.measure.messages"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local worker = {}

---Raised by a call that Ctrl-C cut short.
worker.INTERRUPTED = "interrupted"

---How long a worker gets to hand over its samples after Ctrl-C, and to exit when asked.
local GRACE_NS = 8e8
local POLL_NS = 2.5e8

---Where a worker finds its suite.
---@class SuiteOrigin
---@field script Script
---@field cwd string?
---@field env table<string, string>? changes to the environment
---@field working_tree string? for a checkout, the folder that it is an earlier revision of
---@field checkout string? and its own top
---@field cache string? for compiled code, if not the usual one

---@class CaseOutline
---@field name string
---@field kind HookKind
---@field settings BenchSettings that the suite gives it, with times in nanoseconds

---@class WorkerOptions
---@field seed integer
---@field timeout_ns number? the longest that one call may take
---@field stdout Redirection
---@field stderr file*? a scratch file, which is quoted if it dies; nil for ours

---@class Worker
---@field alive boolean
---@field options WorkerOptions
---@field private child Process
---@field private channel Channel
local Worker = {}
Worker.__index = Worker

---Kills the worker and all that it started.
---@return Ending
function Worker:kill()
  self.alive = false
  self.child:kill()
  self.channel:close()
  return assert(self.child:wait())
end

function Worker:raise_death()
  local ending, log = self:kill(), self.options.stderr
  local said = log and log:seek("set", math.max(0, log:seek "end" - 300)) and log:read "a"
  said = said and said:match "([^\n]*%S)%s*$"
  failure.raise("its process %s%s", process.describe(ending), said and ": " .. said or "")
end

---Waits for a message, passing Ctrl-C on.
---@param began integer when the request was made
---@param silence_ns number?
function Worker:await(began, silence_ns)
  local limit = self.options.timeout_ns or silence_ns or math.huge
  local deadline, interrupted = (self.options.timeout_ns and began or system.now()) + limit, false
  while system.now() < deadline do
    if system.interrupted() and not interrupted then
      self.child:interrupt()
      deadline, interrupted = system.now() + GRACE_NS, true
    end
    if self.channel:wait(math.min(POLL_NS, limit)) then return end
  end
  self:kill()
  if interrupted then failure.raise(worker.INTERRUPTED) end
  failure.raise("it hung, or needs more than %s; --timeout allows longer", units.time(limit))
end

---How to follow a long call.
---@class Watch
---@field progress fun(words: string)?
---@field silence_ns number? after which it has hung, unless the worker has a time-out of its own

---@param message string
---@param watch Watch?
---@return string reply
function Worker:exchange(message, watch)
  local began, sent = system.now(), self.channel:send(message)
  while true do
    if sent then self:await(began, watch and watch.silence_ns) end
    local reply = failure.check(self.channel:receive() or self:raise_death())
    if reply:sub(1, 1) ~= messages.PROGRESS then return reply end
    if watch and watch.progress then watch.progress(reply:sub(2)) end
  end
end

---@param reply string
---@return any
local function value_of(reply)
  local decoded = messages.decode(reply)
  return decoded.problem and failure.raise(decoded.problem) or decoded.value
end

---Calls a handler of benchlab.bench.measure.service. Raises what that raises, or how the worker died.
---@param name string
---@param argument any
---@param watch Watch?
---@return any
function Worker:call(name, argument, watch)
  return value_of(self:exchange(messages.encode { call = name, argument = argument }, watch))
end

---Has the prepared case run one batch.
---@param n integer
---@param watch Watch?
---@return Sample
function Worker:turn(n, watch)
  local reply = self:exchange(messages.TURN_REQUEST:pack(n), watch)
  if reply:sub(1, 1) ~= messages.TURN then value_of(reply) end
  return messages.sample(reply, n)
end

---Lets the worker exit by itself, which flushes its files, and then kills whatever is left.
function Worker:close()
  if not self.alive then return end
  if self.channel:send "" then self.channel:wait(GRACE_NS) end
  self:kill()
end
Worker.__close = Worker.close

---Under a stock interpreter too, workers are the executable, so that results are the same. Counts
---of allocations and profiles rely on Lua and benchlab being one file.
---@return string path
local function executable()
  if package.preload["benchlab.core.os"] then return system.executable() end
  local library = assert(system.resolve(assert(package.searchpath("benchlab", package.cpath))))
  local prefix = library:match "^(.*)/lib%d*/"
  local missing = "measuring needs the bin/benchlab that was installed with " .. library
  return failure.check(prefix and system.resolve(prefix .. "/bin/benchlab"), missing)
end

---Starts a worker and has it load the suite.
---@param origin SuiteOrigin
---@param options WorkerOptions
---@param watch Watch?
---@return Worker
function worker.start(origin, options, watch)
  local channel, theirs = core_channel.open()
  if not channel then error(theirs, 0) end
  local input <close> = theirs --[[@as file*]]
  local env = { BENCHLAB_SEED = tostring(options.seed) }
  for name, value in pairs(origin.env or {}) do
    env[name] = value
  end
  local child = failure.check(process.start {
    executable(),
    "worker",
    cwd = origin.cwd,
    env = env,
    stdin = input,
    stdout = options.stdout,
    stderr = options.stderr,
    own_group = true,
  })
  input:close()
  local self =
    setmetatable({ child = child, channel = channel, options = options, alive = true }, Worker)
  local loaded, problem = pcall(self.call, self, "load", {
    script = origin.script,
    seed = options.seed,
    cache = origin.cache or require("benchlab.bench.native.compiler").cache_folder(),
    quietly = not options.stderr,
  }, watch)
  if loaded then return self end
  self:kill()
  error(problem, 0)
end

return worker
