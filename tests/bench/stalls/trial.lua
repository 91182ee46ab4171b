-- Usage: benchlab lua tests/bench/stalls/trial.lua ROUNDS SEED [ENGINE...]
-- Records real games on the real kernel, plants stalls in them, and scores the causes that the
-- shipped rules give. The recordings are of the whole machine, and are deleted.
--
-- While working on the rules, set BENCHLAB_STALL_CAPTURES to a folder. The recordings then stay
-- there, and those that it already holds are scored again and not made again.

package.path = "./?.lua"

local engines = require "tests.bench.stalls.engines"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local record = require "tests.bench.stalls.record"
local score = require "tests.bench.stalls.score"
local new_environment = require "tests.bench.stalls.environment"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"

local rounds = assert(tonumber((...)), "ROUNDS is not a number")
local seed = assert(tonumber((select(2, ...))), "SEED is not a number")
local wanted = " " .. table.concat({ select(3, ...) }, " ") .. " "
local TARGET = { stalls = 200, right = 0.9, wrong = 0.02 }

if require("benchlab.trace.record.helper").reach() ~= "tracepoints" then
  failure.raise "this needs the kernel's tracepoints: see 'benchlab trace check'"
end

-- A game is on one CPU unless it is free, and as fast as it can be unless it is paced at 60 Hz.
local SETTINGS = {
  { name = "idle" },
  { name = "load", has_load = true },
  { name = "free", is_free = true },
  { name = "paced", is_paced = true },
}

local runs = {}
for round = 1, rounds do
  for _, engine in ipairs(engines) do
    for _, setting in ipairs(SETTINGS) do
      local is_wanted = wanted == "  " or wanted:find(" " .. engine.name .. " ", 1, true)
      if is_wanted and (engine.can_be_paced or not setting.is_paced) then
        local name = ("%s-%s-%d"):format(engine.name, setting.name, round)
        runs[#runs + 1] = setmetatable({ engine = engine, name = name }, { __index = setting })
      end
    end
  end
end

-- The data must be on a disk, which a temporary folder may not be.
local scratch <close> = temporary.folder(files.split(system.executable()) .. "/stalls")
local environment <close> = new_environment(scratch.path)
local kept = os.getenv "BENCHLAB_STALL_CAPTURES"
local all, other_hitches, frames = {}, 0, 0
math.randomseed(seed)

print(
  ("%-22s %7s %7s %7s %7s %14s"):format(
    "run",
    "stalls",
    "right",
    "unsure",
    "wrong",
    "other hitches"
  )
)
for _, run in ipairs(runs) do
  local capture = (kept or scratch.path) .. "/" .. run.name
  local stalls = json.read(capture .. ".json")
  if not stalls then
    stalls = record(environment, run, capture)
    output.save(capture .. ".json", json.encode(stalls))
  end
  local others, counted = score.capture(capture, run, stalls)
  if not kept then files.remove(capture) end
  local tally = score.tally(stalls)
  print(
    ("%-22s %7d %7d %7d %7d %14d"):format(
      run.name,
      tally.all,
      tally.right,
      tally.unsure,
      tally.wrong,
      others
    )
  )
  table.move(stalls, 1, #stalls, #all + 1, all)
  other_hitches, frames = other_hitches + others, frames + counted
end

print("\n" .. score.table(all):format() .. "\n")
for _, verdict in ipairs { "unsure", "wrong" } do
  for _, stall in ipairs(all) do
    if stall.verdict == verdict then print(("%s: %s"):format(verdict, stall.says)) end
  end
end

local function show(is_met, text, ...)
  print(("  %-72s %s"):format(text:format(...), is_met and "met" or "MISSED"))
end

local tally = score.tally(all)
local mixed = 0
for _, stall in ipairs(all) do
  mixed = mixed + (stall.is_mixed and 1 or 0)
end
local unscored =
  "\nNot scored: %d stalls left their frame under 1.6 times as long, and %d met one of the game's own."
print(unscored:format(#all - tally.all - mixed, mixed))
print(("%d of the other %d frames were hitches too."):format(other_hitches, frames - #all))
show(tally.all >= TARGET.stalls, "%d stalls; target %d", tally.all, TARGET.stalls)
show(
  tally.right >= TARGET.right * tally.all,
  "%d right (%.1f%%); target 90%%",
  tally.right,
  100 * tally.right / tally.all
)
show(
  tally.wrong <= TARGET.wrong * tally.all,
  "%d wrong (%.1f%%); target 2%%",
  tally.wrong,
  100 * tally.wrong / tally.all
)
