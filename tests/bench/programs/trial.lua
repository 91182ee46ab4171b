-- Usage: benchlab lua tests/bench/programs/trial.lua [TRIALS [PATTERN]]
-- How `ab --programs` judges an identical program and one with 3% more work, beside a load; and how
-- the way of benchstat and compare.py does, in the time that `ab` has just taken.
--
-- PATTERN chooses workloads by their group and name. In the environment, LOAD=0 starts no load, for
-- a machine that has one already. LOG=FILE keeps the comparisons, so that another run adds to them;
-- and with STOP_AFTER=N none is begun after N seconds. An identical program takes longest, so
-- IDENTICAL=N gives it fewer trials.

local files = require "benchlab.system.files"
local harnesses = require "tests.support.harnesses"
local json = require "benchlab.format.json"
local machine = require "benchlab.core.machine"
local open_program = require "benchlab.bench.programs.program"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local significance = require "benchlab.bench.results.significance"
local stats = require "benchlab.core.stats"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"

local TRIALS, PATTERN = tonumber(arg[1] or 10), arg[2] or ""

-- The peers' defaults, and the number of samples that benchstat advises.
local PEER_ALPHA, PEER_SAMPLES = 0.05, 10

local scratch <close> = require("benchlab.system.temporary").folder()
local GOROOT = assert(process.output { "go", "env", "GOROOT" }):match "[^\n]*"

local function own(harness, name)
  local workload = { group = "tuning", title = harness .. " " .. name, name = name }
  function workload.build(work)
    return harnesses.build(harness, work)
  end
  return workload
end

-- Go's own benchmarks stay as they are. Its `testing` has them run more iterations than it counts.
local function of_go(package, name, group)
  local workload = { group = group or "held-out", title = package .. " " .. name, name = name }
  workload.cwd = GOROOT .. "/src/" .. package
  function workload.build(work)
    local source, changed = GOROOT .. "/src/testing/benchmark.go", scratch.path .. "/benchmark.go"
    local more = "w, _ := strconv.Atoi(work); b.N = (n*w + 50) / 100; %0; b.N = n"
    local text, count = assert(files.read(source)):gsub("b%.benchFunc%(b%)", more)
    assert(count == 1, "this version of Go runs its benchmarks in another way")
    output.save(changed, text .. "\nvar work string\n")
    output.save(scratch.path .. "/overlay.json", json.encode { Replace = { [source] = changed } })
    -- Debian leaves out the time zones that the tests of `time` read.
    local script = "go test -c -vet=off -tags=timetzdata -overlay %s/overlay.json"
      .. ' -ldflags "-X testing.work=$2" -o "$3" %s'
    return harnesses.make(
      package:gsub("/", "-"),
      work,
      source,
      script:format(scratch.path, package)
    )
  end
  return workload
end

local WORKLOADS = {
  own("gbench", "chain"),
  own("gbench", "fill_map<int, std::string>"),
  own("go", "BenchmarkChain"),
  own("go", "BenchmarkAllocate"),
  own("criterion", "chain"),
  of_go("net/url", "BenchmarkQueryEscape/#03", "tuning"),
  of_go("html", "BenchmarkUnescapeSparse", "tuning"),
  of_go("time", "BenchmarkMarshalText"),
  of_go("encoding/base64", "BenchmarkEncodeToString"),
  of_go("math/big", "BenchmarkBinomial"),
  of_go("crypto/sha1", "BenchmarkHash1K/Sum"),
  of_go("strconv", "BenchmarkAppendFloat/NegExp"),
  of_go("regexp", "BenchmarkOnePassShortA"),
  of_go("unicode/utf8", "BenchmarkValidStringTenJapaneseChars"),
}

local function by_ab(workload, old, new)
  local command = { system.executable(), "ab", "--programs", old, new, workload.name, "--json=-" }
  command.cwd = workload.cwd
  local outcome = assert(process.run(command))
  assert(outcome.status < 2, outcome.err)
  local results = json.decode(outcome.out, "a comparison").results
  assert(#results == 1, workload.name .. " names several cases")
  return results[1], outcome.elapsed_ns
end

-- All samples of one program, then all of the other, and the U test. It gets CPU time where the
-- harness has that, which is to its advantage.
local function by_peer(workload, paths, result, ns)
  local programs, samples = {}, {}
  for side, path in ipairs(paths) do
    local origin = { program = path, cwd = workload.cwd }
    programs[side] = open_program(origin, path, scratch.path .. "/peer", { seed = 0 })
    if workload.title:find "^criterion" then programs[side]:list() end
  end
  -- A busy machine gives it only a share of that time, which a first run shows.
  local first = { samples = 1, ns = 2e8, iterations = math.ceil(2e8 / result.old_ns) }
  local values = programs[1]:run(workload.name, first, 1).values
  local wall_ns, each = stats.median(values["ns/op"]), ns / 2 / PEER_SAMPLES
  local wanted = { samples = PEER_SAMPLES, iterations = math.ceil(each / wall_ns) }
  wanted.ns = each * stats.median(values["cpu-ns/op"] or values["ns/op"]) / wall_ns
  local began = system.now()
  for side, program in ipairs(programs) do
    values = program:run(workload.name, wanted, 1).values
    samples[side] = values["cpu-ns/op"] or values["ns/op"]
  end
  local is_changed = significance.u_test(samples[1], samples[2]) < PEER_ALPHA
  local is_slower = stats.median(samples[2]) > stats.median(samples[1])
  return not is_changed and "unchanged" or is_slower and "regressed" or "improved",
    system.now() - began
end

local function compare(workload, is_slower)
  local old, new = workload.build(100), workload.build(103)
  if not is_slower then
    new = old .. "-copy"
    assert(process.output { "cp", "--remove-destination", old, new })
  end
  local result, ns = by_ab(workload, old, new)
  local peer, peer_ns = by_peer(workload, { old, new }, result, ns)
  return {
    title = workload.title,
    is_slower = is_slower,
    change = result.change,
    ab = { verdict = result.verdict, seconds = ns / 1e9 },
    peer = { verdict = peer, seconds = peer_ns / 1e9 },
    load = tonumber(assert(files.read "/proc/loadavg"):match "%S+"),
  }
end

local function measure(chosen, log, made)
  local deadline = system.now() + 1e9 * (tonumber(os.getenv "STOP_AFTER") or math.huge)
  local counts, identical = {}, tonumber(os.getenv "IDENTICAL") or TRIALS
  for _, comparison in ipairs(made) do
    local key = comparison.title .. tostring(comparison.is_slower)
    counts[key] = (counts[key] or 0) + 1
  end
  for trial = 1, TRIALS do
    for _, workload in ipairs(chosen) do
      for _, is_slower in ipairs(trial <= identical and { true, false } or { true }) do
        local is_due = (counts[workload.title .. tostring(is_slower)] or 0) < trial
        if is_due and system.now() < deadline then
          terminal.progress(("%s, trial %d of %d"):format(workload.title, trial, TRIALS))
          made[#made + 1] = compare(workload, is_slower)
          log:write(json.compact(made[#made]), "\n"):flush()
        end
      end
    end
  end
  terminal.progress(nil)
end

local ROW = "%-50s %-4s %12s %10s %6s %8s"

local function show(title, made, titles)
  for _, who in ipairs { "ab", "peer" } do
    local identical, alarms, slower, found, wrong, seconds = 0, 0, 0, 0, 0, {}
    for _, comparison in ipairs(made) do
      local verdict = titles[comparison.title] and comparison[who].verdict
      local up, down = verdict == "regressed" and 1 or 0, verdict == "improved" and 1 or 0
      if verdict and comparison.is_slower then
        slower, found, wrong = slower + 1, found + up, wrong + down
      elseif verdict then
        identical, alarms = identical + 1, alarms + up + down
      end
      seconds[#seconds + 1] = verdict and comparison[who].seconds or nil
    end
    if not seconds[1] then return end
    local median = ("%.1f"):format(stats.median(seconds))
    print(
      ROW:format(
        who == "ab" and title or "",
        who,
        alarms .. "/" .. identical,
        found .. "/" .. slower,
        wrong,
        median
      )
    )
  end
end

local chosen, made, loads = {}, {}, {}
for _, workload in ipairs(WORKLOADS) do
  chosen[#chosen + 1] = (workload.group .. " " .. workload.title):find(PATTERN) and workload or nil
end
for _, workload in ipairs(chosen) do
  workload.build(100)
  workload.build(103)
end
local log <close> = assert(io.open(os.getenv "LOG" or scratch.path .. "/log", "a+"))
for line in log:lines() do
  made[#made + 1] = assert(json.decode(line, "the log"))
end
for i = 1, os.getenv "LOAD" == "0" and 0 or #machine.allowed() do
  loads[i] = assert(process.start { system.executable(), "lua", "tests/bench/ab/load.lua" })
end
measure(chosen, log, made)
for _, load in ipairs(loads) do
  load:kill()
end

print(ROW:format("", "", "false alarms", "3% found", "wrong", "seconds"))
local groups = { tuning = {}, ["held-out"] = {} }
for _, workload in ipairs(chosen) do
  show(workload.title, made, { [workload.title] = true })
  groups[workload.group][workload.title] = true
end
show("all tuning", made, groups.tuning)
show("all held out", made, groups["held-out"])
print(ROW:format("target", "ab", "1%", "90%", "0", "20"))
