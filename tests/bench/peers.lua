-- Usage: benchlab lua tests/bench/peers.lua EMPTY_GBENCH [FILTER]
-- benchlab beside Google Benchmark and likwid-bench. The two take turns on one CPU, and each is
-- given its best round, so that a disturbance counts against neither.

local amounts = require "benchlab.format.amounts"
local json = require "benchlab.format.json"
local machine = require "benchlab.core.machine"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local ROUNDS, ONLY = 5, arg[2] or ""

-- Each tool is timed for this long in a round: for benchlab, ten samples of 10 ms.
local WINDOW_NS = 1e8

-- likwid-bench pins itself to the first CPU of the socket.
assert(machine.confine { machine.allowed()[1] })
local scratch <close> = require("benchlab.system.temporary").folder()

local function ours(...)
  local words = { system.executable(), ... }
  table.move({ "--samples=10", "--warmup=20", "--json=-" }, 1, 3, #words + 1, words)
  return json.decode(assert(process.output(words)), "a report").results[1].summary
end

local function best_of_rounds(rounds, ...)
  local least = {}
  for _ = 1, rounds do
    for i, measure in ipairs { ... } do
      least[i] = math.min(least[i] or math.huge, measure())
    end
  end
  return table.unpack(least)
end

local function row(name, mine, peer, theirs, ratio, target, is_met)
  print(
    ("%-22s %10s  %-18s %10s  %5.3f  %-12s %s"):format(
      name,
      mine,
      peer,
      theirs,
      ratio,
      target,
      is_met and "met" or "MISSED"
    )
  )
  io.stdout:flush()
end

local function empty_body()
  output.save(
    scratch.path .. "/empty.c",
    [[#include "benchlab.h"
    BL_EXPORT int64_t empty(bl_case *c) {
        int value = 0;
        for (uint64_t op = 0; op < c->n; op++) BL_KEEP(value);
        return 0;
    }]]
  )
  output.save(
    scratch.path .. "/empty.lua",
    'local bl = require "benchlab" bl.bench "empty" { run = bl.native("empty.c").empty }'
  )
  -- Such a loop runs at half speed whenever the core's other thread is busy, so both get many
  -- samples of 10 ms, and the fastest counts.
  local mine, theirs = best_of_rounds(8 * ROUNDS, function()
    return ours(scratch.path .. "/empty.lua").min
  end, function()
    local options = { "--benchmark_format=json", "--benchmark_min_time=0.01" }
    local out = process.output { arg[1], "--benchmark_repetitions=10", table.unpack(options) }
    local least, entries = math.huge, json.decode(out, "Google Benchmark's output").benchmarks
    for i = 1, 10 do
      least = math.min(least, entries[i].real_time)
    end
    return least
  end)
  row(
    "empty native body",
    units.time(mine),
    "Google Benchmark",
    units.time(theirs),
    mine / theirs,
    "at most 1",
    mine <= theirs
  )
end

local LIKWID_NAMES = { read = "load", write = "store", copy = "copy" }

-- The time of a pass, or nil for a kernel that this processor cannot run. likwid-bench's size and
-- rate both count a copy's two buffers.
local function likwid(kernel, bytes, buffers, pass_ns)
  local passes = tostring(math.ceil(WINDOW_NS / pass_ns))
  local out = process.output {
    "likwid-bench",
    "-t",
    kernel,
    "-w",
    ("S0:%dB:1"):format(bytes * buffers),
    "-i",
    passes,
  }
  local megabytes_per_second = out and tonumber(out:match "MByte/s:%s*([%d.]+)")
  return megabytes_per_second and bytes * buffers * 1e3 / megabytes_per_second
end

local function bandwidth(name, kernels)
  local move, size = name:match "^mem/(%l+)/size=(.*)$"
  local bytes, buffers, best, least =
    amounts.amount(size), move == "copy" and 2 or 1, nil, math.huge
  local pass_ns = ours("run", name).min
  for kernel in kernels:gmatch("\n(" .. LIKWID_NAMES[move] .. "%S*) %-") do
    local ns = likwid(kernel, bytes, buffers, pass_ns)
    if ns and ns < least then
      best, least = kernel, ns
    end
  end
  local mine, theirs = best_of_rounds(ROUNDS, function()
    return ours("run", name).mean
  end, function()
    return likwid(best, bytes, buffers, pass_ns)
  end)
  theirs = math.min(theirs, least)
  row(
    name,
    units.rate(bytes * 1e9 / mine, "B"),
    best,
    units.rate(bytes * 1e9 / theirs, "B"),
    theirs / mine,
    "at least 0.95",
    theirs / mine >= 0.95
  )
end

local function quick_estimate()
  local ns = best_of_rounds(ROUNDS, function()
    local began = system.now()
    assert(process.output { system.executable(), "run", "int-latency", "--quick" })
    return system.now() - began
  end)
  row(
    "--quick, whole process",
    units.time(ns),
    "the limit",
    "50 ms",
    ns / 50e6,
    "at most 1",
    ns <= 50e6
  )
end

print "measuring code               ours  against                 theirs  ratio  target"
if ("empty"):find(ONLY) then empty_body() end
if ("quick"):find(ONLY) then quick_estimate() end
local kernels = "\n" .. assert(process.output { "likwid-bench", "-a" })
for name in assert(process.output { system.executable(), "list", "mem/" }):gmatch "%S+" do
  if name:find(ONLY) then bandwidth(name, kernels) end
end
