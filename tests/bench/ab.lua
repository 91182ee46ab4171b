-- Usage: benchlab lua tests/bench/ab.lua [TRIALS [WORKLOAD]]
-- How often `benchlab ab` flags identical code, and how often it finds a known slowdown, beside
-- running one version and then the other. Everything shares one CPU with a competing load.

local files = require "benchlab.files"
local json = require "benchlab.json"
local machine = require "benchlab.core.machine"
local output = require "benchlab.output"
local process = require "benchlab.process"
local system = require "benchlab.core.os"
local terminal = require "benchlab.terminal"

local TRIALS, ONLY = tonumber(arg[1] or 100), arg[2]
local HERE = assert(system.resolve(files.split(arg[0]) .. "/ab"))

local NATIVE = ([[
local bl = require "benchlab"
local lib = bl.native { %q, flags = { "-DSTEPS=@STEPS" } }
]]):format(HERE .. "/workloads.c")

local WORKLOADS = {
  {
    name = "native integer chain",
    budget_ms = 1000,
    percent = 1,
    source = NATIVE .. 'bl.bench "chain" { run = lib.chain }',
  },
  {
    name = "Lua table allocation",
    budget_ms = 1500,
    percent = 5,
    source = [[
      require("benchlab").bench "tables" {
        run = function() for i = 1, @STEPS do local _ = { i, i, i } end end,
      }]],
  },
  {
    name = "native 16 MiB chase",
    budget_ms = 6000,
    percent = 5,
    source = NATIVE .. 'bl.bench "chase" { setup = lib.make_cycle, run = lib.chase }',
  },
}

local scratch <close> = require("benchlab.temporary").folder()

local function benchlab(...)
  local env = { XDG_CACHE_HOME = scratch.path }
  local outcome = assert(process.run { cwd = scratch.path, env = env, system.executable(), ... })
  assert(outcome.status < 2, outcome.err)
  return outcome.out
end

local function verdict(...)
  return json.decode(benchlab(...), "a comparison").results[1].verdict
end

-- Each method gives its verdicts on an identical copy and on the slower version.
local function paired(workload)
  local function against(new)
    local budget = tostring(workload.budget_ms)
    return verdict("ab", "old.lua", new, "--threshold=0.5", "--max-time", budget, "--json=-")
  end
  return against "the/same.lua", against "the/slower.lua"
end

local function sequential()
  for _, name in ipairs { "the/same", "old", "the/slower" } do
    benchlab(name .. ".lua", "--warmup=20", "--json", name .. ".json")
  end
  local function against(new)
    return verdict("compare", "old.json", new, "--threshold=0.5", "--json=-")
  end
  return against "the/same.json", against "the/slower.json"
end

local function rates(workload, method)
  assert(files.make_folder(scratch.path .. "/the"))
  local versions = { old = 100, ["the/same"] = 100, ["the/slower"] = 100 + workload.percent }
  for name, steps in pairs(versions) do
    output.save(("%s/%s.lua"):format(scratch.path, name), (workload.source:gsub("@STEPS", steps)))
  end
  local alarms, found, began = 0, 0, system.now()
  for trial = 1, TRIALS do
    terminal.progress(("%s, trial %d of %d"):format(workload.name, trial, TRIALS))
    local same, slower = method(workload)
    alarms = alarms + ((same == "regressed" or same == "improved") and 1 or 0)
    found = found + (slower == "regressed" and 1 or 0)
  end
  terminal.progress(nil)
  return 100 * alarms / TRIALS, 100 * found / TRIALS, (system.now() - began) / 2e9 / TRIALS
end

local cpus = machine.allowed()
assert(machine.confine { cpus[#cpus] })
local _load <close> = assert(process.start { system.executable(), "lua", HERE .. "/load.lua" })

print(
  ("%d trials a cell, threshold 0.5%%, on CPU %d beside a competing load"):format(
    TRIALS,
    cpus[#cpus]
  )
)
print "workload              method      seconds  false alarms   found       target"
for _, workload in ipairs(WORKLOADS) do
  for _, method in ipairs(workload.name:find(ONLY or "") and { paired, sequential } or {}) do
    local alarms, found, seconds = rates(workload, method)
    local target = alarms <= 2 and found >= 95 and "met" or "MISSED"
    print(
      ("%-21s %-11s %7.2f  %11.0f%%  %3.0f%% of +%d%%  %s"):format(
        workload.name,
        method == paired and "ab" or "sequential",
        seconds,
        alarms,
        found,
        workload.percent,
        method == paired and target or ""
      )
    )
    io.stdout:flush()
  end
end
