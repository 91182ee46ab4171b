-- Usage: benchlab lua tests/bench/results.lua FOLDER BENCHMARKS [OTHER_BENCHLAB]
-- The time of `stat` and `compare` on two large files of each format, with ten samples of each
-- benchmark. The files are made up, and kept in FOLDER for the next run.

package.path = "./?.lua"

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local timing = require "tests.bench.timing"
local report = require "benchlab.bench.results.report"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local folder, count, other = ...
count = math.tointeger(count)

local SAMPLES, ROUNDS = 10, 3

-- On the new side, one benchmark in five is a little faster, and has one allocation fewer.
local function benchmarks(side)
  local list = {}
  math.randomseed(side)
  for i = 1, count do
    local is_changed = side == 2 and i % 5 == 0
    local centre, times = 20 * 1.001 ^ (i * 7919 % 10000) * (is_changed and 0.9 or 1), {}
    for sample = 1, SAMPLES do
      times[sample] = centre * (1 + 0.04 * math.random())
    end
    list[i] = {
      name = ("Decode%d/size=%d"):format(i // 8, 16 << i % 8),
      iterations = math.floor(1e9 / centre),
      allocs = i % 40 + (is_changed and 0 or 1),
      times = times,
    }
  end
  return list
end

local function go(list)
  local lines = { "goos: linux", "goarch: amd64", "pkg: example.com/codec", "cpu: Some CPU" }
  for _, each in ipairs(list) do
    for _, ns in ipairs(each.times) do
      lines[#lines + 1] = ("Benchmark%-26s\t%8d\t%10.1f ns/op\t%8d B/op\t%8d allocs/op"):format(
        each.name .. "-8",
        each.iterations,
        ns,
        48 * each.allocs + (each.allocs > 30 and math.random(3) or 0),
        each.allocs
      )
    end
  end
  return table.concat(lines, "\n") .. "\nPASS\n"
end

local function gbench(list)
  local entries = {}
  for family, each in ipairs(list) do
    for i, ns in ipairs(each.times) do
      entries[#entries + 1] = {
        name = each.name,
        family_index = family - 1,
        per_family_instance_index = 0,
        run_name = each.name,
        run_type = "iteration",
        repetitions = SAMPLES,
        repetition_index = i - 1,
        threads = 1,
        iterations = each.iterations,
        real_time = ns,
        cpu_time = 0.99 * ns,
        time_unit = "ns",
      }
    end
  end
  return json.encode { context = { num_cpus = 8 }, benchmarks = entries }
end

local function hyperfine(list)
  local entries = {}
  for e, each in ipairs(list) do
    entries[e] = { command = each.name, times = {}, exit_codes = {}, memory_usage_byte = {} }
    for i, ns in ipairs(each.times) do
      entries[e].times[i], entries[e].exit_codes[i] = ns / 1e5, 0
      entries[e].memory_usage_byte[i] = 4096 * (500 + math.random(8))
    end
  end
  return json.encode { results = entries }
end

local function benchlab(list)
  local entries = {}
  for i, each in ipairs(list) do
    entries[i] = report.result(each.name, each.times, { batch = each.iterations })
    report.count(entries[i], "allocs", 1, { each.allocs })
  end
  return json.encode { schema = 1, results = entries }
end

local FORMATS = {
  { name = "go", text = go },
  { name = "gbench", text = gbench },
  { name = "hyperfine", text = hyperfine },
  { name = "benchlab", text = benchlab },
}

local function written(format, side)
  local path = ("%s/%s-%d-%d"):format(folder, format.name, count, side)
  failure.check(files.make_folder(folder))
  if not lfs.attributes(path) then output.save(path, format.text(benchmarks(side))) end
  return path
end

for _, format in ipairs(FORMATS) do
  local old, new = written(format, 1), written(format, 2)
  local size = lfs.attributes(old, "size") + lfs.attributes(new, "size")
  for _, command in ipairs { "stat", "compare" } do
    local ours, theirs = timing.run(ROUNDS, {
      { system.executable(), command, old, new },
      other and { other, command, old, new },
    })
    print(
      ("%s, %s: %s in %s, %s, peak %s"):format(
        command,
        format.name,
        units.bytes(size),
        units.time(ours.time),
        units.rate(size * 1e9 / ours.time, "B"),
        units.bytes(ours.peak)
      )
    )
    if theirs then timing.show_times("time / the other's", ours, theirs, 0.1) end
    local peer = { "benchstat", old, new }
    if command == "stat" and format.name == "go" and process.output(peer) then
      timing.show_times("time / benchstat's", ours, timing.run(ROUNDS, { peer }), 1)
    end
    output.flush()
  end
end
