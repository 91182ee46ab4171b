-- Fake clocks for whole runs of benchlab, so that no test depends on how long anything really takes.

local cli = require "tests.support.cli"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

local clocks = {}

-- Runs at the top of a suite, and so in each worker. A sample takes as long as the function `clock`
-- says, all of it on the CPU. That function only advances when a hook calls `spend`.
local IN_WORKER = [[
local spent = 0
local function spend(ns) spent = spent + ns end
local function clock() return spent end
do
  local instance = require "benchlab.bench.measure.instance"
  local open, elapsed = instance.open, 0
  local methods = getmetatable(require("benchlab.core.bench").case({}, 0)).__index
  local run = methods.run
  function instance.open(case, seed, counters) return open(case, seed, counters, clock) end
  function methods.run(...)
    local results = table.pack(run(...))
    elapsed = results[2]
    return table.unpack(results, 1, results.n)
  end
  function methods.scheduling() return elapsed, 0, 0, 0, 0 end
end
]]

-- The text of a suite in which time passes only when a hook calls `spend(ns)`. The suite may also
-- assign a function of its own to `clock`.
function clocks.suite_text(lua)
  return IN_WORKER:gsub("\n", " ") .. lua
end

-- Such a suite, as `suites.write` writes it.
function clocks.suite(lua, ...)
  return suites.write(clocks.suite_text(lua), ...)
end

local JUMPING = [[
local system = require "benchlab.core.os"
local path, now = table.remove(arg, 1), system.now
function system.now()
  local file <close> = io.open(path)
  return now() + (file and file:read "n" and 3600 * 1000000000 or 0)
end
os.exit(require("benchlab.cli").main(arg), true)
]]

-- Like `cli.run`, but the clock of benchlab's own process jumps an hour ahead once a file holds a
-- number. A hook that writes it and then hangs is the only one to pass a time-out of half an hour.
function clocks.run_with_jump(path, arguments)
  return cli.run { "lua", scratch.file("jumping.lua", JUMPING), path, table.unpack(arguments) }
end

return clocks
