-- Usage: benchlab lua tests/bench/stalls.lua ROUNDS
-- Records the test game for real, and prints which cause the shipped rules give each stall that
-- was planted. The recording is of the whole machine, and is deleted.

package.path = "./?.lua"

local bl = require "benchlab"
local failure = require "benchlab.failure"
local json = require "benchlab.json"
local process = require "benchlab.process"
local programs = require "tests.support.programs"
local system = require "benchlab.core.os"
local temporary = require "benchlab.temporary"
local units = require "benchlab.units"

local rounds = assert(tonumber((...)), "ROUNDS is not a number")
local NEAR, TARGET = 1000000, 0.95

local access = failure.check(require("benchlab.record.perf").access())
if not next(access.tracepoints) then
  failure.raise "this needs the kernel's tracepoints: see 'benchlab trace check'"
end

local scratch <close> = temporary.folder()
local capture, data = scratch.path .. "/stalls", programs.data_file()

-- With no configuration but the shipped one, and as whoever owns the build.
local function benchlab(...)
  local env = { XDG_CONFIG_HOME = scratch.path, XDG_CACHE_HOME = scratch.path, SUDO_UID = false }
  return failure.check(process.output { env = env, system.executable(), "trace", ... })
end

print(("Recording %d stalls of each kind..."):format(rounds))
local printed = benchlab(
  "record",
  "--preset=game",
  "--out-dir=" .. scratch.path,
  "--session=stalls",
  "--",
  programs.GAME,
  data,
  tostring(rounds),
  table.unpack(programs.STALLS)
)
os.remove(data)

local trace = bl.open(capture, { tables = { "presents" } })
local stalls, presents = programs.read_log(printed, trace)
local explained = benchlab("analyze", capture, "--json=-", "--explain=" .. 3 * #stalls)
local frames = assert(json.decode(explained, "the report")).explain

local counts, causes, worst, found, right, mistakes = {}, {}, 0, 0, 0, {}
for i, kind in ipairs(programs.STALLS) do
  counts[kind], causes[i], causes[programs.CAUSES[kind]] = {}, programs.CAUSES[kind], true
end
for _, stall in ipairs(stalls) do
  local cause, says = "not found", nil
  for _, frame in ipairs(frames) do
    local miss = math.max(
      math.abs(frame.ts_ns - stall.frame),
      math.abs(frame.ts_ns + frame.dur_ns - stall.ts - stall.dur)
    )
    if miss <= NEAR then
      cause, says, worst, found = frame.cause, frame.says, math.max(worst, miss), found + 1
    end
  end
  causes[#causes + 1], causes[cause] = not causes[cause] and cause or nil, true
  counts[stall.kind][cause] = (counts[stall.kind][cause] or 0) + 1
  if cause == programs.CAUSES[stall.kind] then
    right = right + 1
  else
    table.insert(
      mistakes,
      ("  %s at %s: %s"):format(stall.kind, units.moment(stall.ts), says or cause)
    )
  end
end

local function print_row(label, cell)
  local cells = {}
  for i, cause in ipairs(causes) do
    cells[i] = ("%13s"):format(cell(cause))
  end
  print(("  %-8s%s"):format(label, table.concat(cells)))
end

print_row("planted", tostring)
for _, kind in ipairs(programs.STALLS) do
  print_row(kind, function(cause)
    return counts[kind][cause] or "."
  end)
end
if #mistakes > 0 then print("Mistaken:\n" .. table.concat(mistakes, "\n")) end

local function show(is_met, text, ...)
  print(("  %-72s %s"):format(text:format(...), is_met and "met" or "MISSED"))
end

show(#trace.presents == presents, "%d of %d presents are in the trace", #trace.presents, presents)
show(
  found == #stalls,
  "%d of %d stalls found within 1 ms; the furthest was %s off",
  found,
  #stalls,
  units.time(worst)
)
show(
  right >= TARGET * #stalls,
  "%d of %d causes right (%.1f%%); target 95%%",
  right,
  #stalls,
  100 * right / #stalls
)
