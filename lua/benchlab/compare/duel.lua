-- A paired comparison of two cases, each in worker processes of its own.

local core_machine = require "benchlab.core.machine"
local failure = require "benchlab.failure"
local machine = require "benchlab.measure.machine"
local paired = require "benchlab.compare.paired"
local system = require "benchlab.core.os"
local terminal = require "benchlab.terminal"
local worker = require "benchlab.measure.worker"

local duel = {}

---@class Entrant
---@field label string for messages
---@field origin SuiteOrigin
---@field name string of the case

---@class DuelRules
---@field kind HookKind
---@field metric string
---@field budget_ns number
---@field alpha number
---@field seed integer
---@field launches integer?
---@field cpus integer[]|false|nil false for all; nil for the best choice
---@field timeout_ns number?
---@field title string for the progress line

---@param entrant Entrant
---@param action function
---@param ... any
---@return any, any
local function blamed(entrant, action, ...)
  local ok, first, second = pcall(action, ...)
  if ok then return first, second end
  if system.interrupted() then error(worker.INTERRUPTED, 0) end
  error(("%s: %s"):format(entrant.label, first), 0)
end

---@class WorkerContestant: Contestant
---@field entrant Entrant
---@field worker Worker
local Contestant = {}
Contestant.__index = Contestant

function Contestant:calibrate(sample_ns)
  return (blamed(self.entrant, self.worker.call, self.worker, "calibrate", sample_ns))
end

function Contestant:turn(n)
  if system.interrupted() then error(worker.INTERRUPTED, 0) end
  return blamed(self.entrant, self.worker.turn, self.worker, n)
end

function Contestant:__close(earlier)
  local started <close> = self.worker
  if not started.alive then return end
  local ok, problem = pcall(blamed, self.entrant, started.call, started, "finish")
  if not ok and not earlier then error(problem, 0) end
end

---@param entrant Entrant
---@param rules DuelRules
---@param options WorkerOptions
---@return Contestant
local function launch(entrant, rules, options)
  local started = blamed(entrant, worker.start, entrant.origin, options)
  local request = { name = entrant.name, seed = rules.seed, metric = rules.metric }
  local ok, problem = pcall(blamed, entrant, started.call, started, "prepare", request)
  if ok then return setmetatable({ entrant = entrant, worker = started }, Contestant) end
  started:close()
  error(problem, 0)
end

---Both run on one CPU, so that they meet the same caches, neighbours and frequency. A command is
---left free, since pinning would hide what it gains or loses on other cores.
---@param rules DuelRules
---@return integer[]?
local function cpus_for(rules)
  if rules.cpus ~= nil then return rules.cpus or nil end
  return rules.kind ~= "command" and { core_machine.current() } or nil
end

---Raises when a side fails, with its label.
---@param old Entrant
---@param new Entrant
---@param rules DuelRules
---@return Round[]
function duel.run(old, new, rules)
  local _confined <close> = machine.confine(cpus_for(rules))
  local log <close> = failure.check(io.tmpfile())
  local timeout_ns = rules.timeout_ns or math.max(worker.SILENCE_NS, 10 * rules.budget_ns)
  local options = { seed = rules.seed, timeout_ns = timeout_ns, stdout = false, stderr = log }
  local rounds = paired.run {
    launch = function(side)
      return launch(side == 1 and old or new, rules, options)
    end,
    budget_ns = rules.budget_ns,
    least_launches = paired.least_launches(rules.alpha),
    launches = rules.launches,
    warm = rules.kind ~= "command",
    seed = rules.seed,
    now = system.now,
    check = function(done)
      terminal.progress(("%s, launch %d"):format(rules.title, done + 1))
    end,
  }
  terminal.progress(nil)
  return rounds
end

return duel
