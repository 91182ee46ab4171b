-- Usage: benchlab lua tests/bench/ab/trial.lua [TRIALS [GROUP [CONDITION [WORKLOAD]]]]
-- How `benchlab ab` judges identical code and a known slowdown, idle and beside a load. The words
-- after TRIALS are patterns that choose among the groups of workloads.lua, "truth", "idle" and
-- "load", and the workloads' names.

local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local machine = require "benchlab.core.machine"
local process = require "benchlab.system.process"
local stats = require "benchlab.core.stats"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"
local wording = require "benchlab.bench.results.wording"

local HERE = assert(system.resolve(files.split(arg[0])))
local versions, workloads = dofile(HERE .. "/versions.lua"), dofile(HERE .. "/workloads.lua")

local TRIALS, GROUP, CONDITION, NAME =
  tonumber(arg[1] or 10), arg[2] or "", arg[3] or "", arg[4] or ""
local TRUTH_RUNS = 7

local scratch <close> = require("benchlab.system.temporary").folder()

local function say(line, ...)
  terminal.progress(nil)
  print(line:format(...))
  io.stdout:flush()
end

-- The identical copy has a path of another length, as a checkout has.
local function write_versions(workload)
  local folder = scratch.path .. "/" .. workload.name:gsub("%W", "")
  workload.suites, workload.loops = {}, {}
  for name, work in pairs { old = 100, identical = 100, slower = 100 + (workload.percent or 3) } do
    workload.suites[name], workload.loops[name] =
      versions.write(workload, work, folder .. "/" .. name)
  end
end

-- The fastest of several runs is the one that had the quietest machine.
local function show_truth(chosen)
  say("\n%-22s %10s %8s", "plain loop", "old", "slower")
  for _, workload in ipairs(chosen) do
    local best = {}
    for _ = 1, TRUTH_RUNS do
      for _, name in ipairs { "old", "slower" } do
        local ns = tonumber((assert(process.output(workload.loops[name]))))
        best[name] = math.min(best[name] or ns, ns)
      end
    end
    local change = wording.change(best.slower / best.old - 1)
    say("%-22s %10s %8s", workload.name, units.time(best.old), change)
  end
end

local function compare(workload, new)
  local program =
    { system.executable(), "ab", workload.suites.old, workload.suites[new], "--json=-" }
  if workload.max_time then
    table.move({ "--threshold=0.5", "--max-time", workload.max_time }, 1, 3, #program + 1, program)
  end
  program.env = { XDG_CACHE_HOME = scratch.path }
  local began, outcome = system.now(), assert(process.run(program))
  assert(outcome.status < 2, outcome.err)
  local result = json.decode(outcome.out, "a comparison").results[1]
  result.seconds = (system.now() - began) / 1e9
  if os.getenv "VERBOSE" then
    local about = ("%s, %d launches, %.1f s"):format(
      result.verdict,
      result.launches,
      result.seconds
    )
    local notes = table.concat(result.warnings, "; ")
    say(
      "  %s: %s %s %s; %s",
      new,
      wording.change(result.change),
      wording.interval(result),
      about,
      notes
    )
  end
  return result
end

local COUNTS = { "trials", "wrong_sign", "false_alarms", "found", "unchanged" }

local function new_tally()
  local tally = { seconds = {}, changes = {}, times = {} }
  for _, name in ipairs(COUNTS) do
    tally[name] = 0
  end
  return tally
end

local function count(tally, identical, slower)
  local happened = {
    trials = true,
    wrong_sign = slower.verdict == "improved",
    false_alarms = identical.verdict == "regressed" or identical.verdict == "improved",
    found = slower.verdict == "regressed",
    unchanged = identical.verdict == "unchanged",
  }
  for _, name in ipairs(COUNTS) do
    tally[name] = tally[name] + (happened[name] and 1 or 0)
  end
  table.move({ identical.seconds, slower.seconds }, 1, 2, #tally.seconds + 1, tally.seconds)
  table.insert(tally.changes, slower.change)
  table.insert(tally.times, slower.old_ns)
end

local ROW = "%-22s %10s %8s %6s %10s %12s %6s %9s %7s"

local function show(name, tally, is_total)
  say(
    ROW,
    name,
    is_total and "" or units.time(stats.median(tally.times)),
    is_total and "" or wording.change(stats.median(tally.changes)),
    tally.trials,
    tally.wrong_sign,
    tally.false_alarms,
    tally.found,
    tally.unchanged,
    ("%.1f"):format(stats.median(tally.seconds))
  )
end

local function show_targets(total)
  local met = {
    { "never the wrong sign", total.wrong_sign == 0 },
    { "at most 1% false alarms", total.false_alarms <= 0.01 * total.trials },
    { "90% found", total.found >= 0.9 * total.trials },
    { "80% unchanged", total.unchanged >= 0.8 * total.trials },
    { "a median of 5 s", stats.median(total.seconds) <= 5 },
  }
  for i, target in ipairs(met) do
    met[i] = ("%s: %s"):format(target[1], target[2] and "met" or "MISSED")
  end
  say("%s", table.concat(met, "; "))
end

local function try(chosen, title)
  say(
    "\n" .. ROW,
    title,
    "old",
    "slower",
    "trials",
    "wrong sign",
    "false alarms",
    "found",
    "unchanged",
    "seconds"
  )
  local total = new_tally()
  for _, workload in ipairs(chosen) do
    local tally = new_tally()
    for trial = 1, TRIALS do
      terminal.progress(("%s, trial %d of %d"):format(workload.name, trial, TRIALS))
      local identical, slower = compare(workload, "identical"), compare(workload, "slower")
      count(tally, identical, slower)
      count(total, identical, slower)
    end
    show(workload.name, tally)
  end
  show("all", total, true)
  if not chosen[1].max_time then show_targets(total) end
end

-- One load for each CPU that the comparison may use.
local function try_beside_load(chosen, title, cpus)
  local before, loads = machine.allowed(), {}
  for i, cpu in ipairs(cpus) do
    assert(machine.confine { cpu })
    loads[i] = assert(process.start { system.executable(), "lua", HERE .. "/load.lua" })
  end
  assert(machine.confine(cpus))
  try(chosen, title)
  assert(machine.confine(before))
  for _, load in ipairs(loads) do
    load:kill()
  end
end

for _, group in ipairs { "tuning", "held-out", "short" } do
  local chosen, cpus = {}, machine.allowed()
  for _, workload in ipairs(group:find(GROUP) and workloads[group] or {}) do
    if workload.name:find(NAME) then
      write_versions(workload)
      chosen[#chosen + 1] = workload
    end
  end
  local function is_wanted(condition)
    return chosen[1] and condition:find(CONDITION) and (group ~= "short" or condition == "load")
  end
  if is_wanted "truth" then show_truth(chosen) end
  if is_wanted "idle" then try(chosen, group .. ", idle") end
  if is_wanted "load" then
    try_beside_load(chosen, group .. ", with load", group == "short" and { cpus[#cpus] } or cpus)
  end
end
