local cli = require "tests.support.cli"
local data = require "tests.support.data"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local results = require "benchlab.bench.results"
local scratch = require "tests.support.scratch"

local go_file = require("tests.support.results").go_file

describe("reading results", function()
  it("finds the bytes of an operation however far apart its samples lie", function()
    local go = "BenchmarkA 1 100 ns/op 80 MB/s\nBenchmarkA 1 400 ns/op 20 MB/s\n"
    local report = json.decode(cli.ok { "convert", scratch.file("go.txt", go), "--format=json" })
    assert.equal(8, report.results[1].throughput.per_iter)
  end)

  local function read(source)
    local set = assert(results.parse(source, "f"))
    local samples = {}
    for _, record in ipairs(set.records) do
      for _, value in ipairs(record.values[1]) do
        samples[#samples + 1] = ("%s %g %s"):format(record.name, value, record.units[1])
      end
    end
    return table.concat(samples, "; "), table.concat(set.warnings, "\n")
  end

  it("warns of each bad line of Go's, with its number", function()
    local samples, warnings = read [[
BenchmarkA 1 2 ns/op
BenchmarkA 1 NaN ns/op
BenchmarkA 1 0 ns/op
BenchmarkA 1 3 us/op
BenchmarkA x 1 ns/op
--- FAIL: BenchmarkB
BenchmarkA 1 5
BenchmarkC]]
    assert.equal("A 2 ns/op; A 0 ns/op; A 3 us/op", samples)
    assert.matches(
      "^f:2: .*finite.*\nf:3: .*zero\nf:4: .*us/op.*\nf:5: .*\nf:6: B failed\nf:7: [^\n]*$",
      warnings
    )
  end)

  it("keeps every sample in its place, however Go's lines alternate", function()
    local lines = {}
    for i = 1, 60 do
      local name, more = i % 7 < 4 and "A-8" or "B", i % 11 == 0 and "" or "\t0 B/op"
      lines[i] = ("Benchmark%s\t%d\t%s ns/op%s\n"):format(name, i, i + 0.25, more)
    end
    local source = table.concat(lines)
    assert.equal(source, (cli.ok { "convert", scratch.file("go.txt", source) }))
  end)

  it("reads Go's numbers exactly, in any spelling", function()
    local words =
      { "0.1", "4.35", "7.", ".5", "1e3", "+2", "0x10", "1234567.8901234", ("9"):rep(20) }
    local values = assert(results.read(go_file { A = words })).records[1].values[1]
    for i, word in ipairs(words) do
      assert.equal(tonumber(word), values[i])
    end
  end)

  it("does not take a line whose time is NaN for a change of unit", function()
    local found = results.read(go_file { A = { "1 ns/op 2 B/op", "NaN ns/op 2 B/op" } })
    assert.equal(1, #found.warnings)
  end)

  it("takes Google Benchmark's repetitions, not its aggregates or failures", function()
    local samples, warnings = read [[{"benchmarks": [
      {"name": "a", "repetition_index": 0, "real_time": 1, "time_unit": "us"},
      {"name": "a", "repetition_index": 1, "real_time": NaN},
      {"name": "a_mean", "run_name": "a", "run_type": "aggregate", "real_time": 9},
      {"name": "a", "repetition_index": 0, "real_time": 2},
      {"name": "b", "error_occurred": true, "error_message": "why", "real_time": 0},
      {"name": "c_median", "real_time": 4}, {"name": "c_stddev", "real_time": 1}, 7]}]]
    assert.equal("a 1000 ns/op; a#01 2 ns/op; c 4 ns/op", samples)
    for _, expected in ipairs {
      "f:3: a: .*finite",
      "f:5: a appears again",
      "f:6: b failed: why",
      "f:7: c has only aggregates",
    } do
      assert.matches(expected, warnings)
    end
  end)

  it("leaves out hyperfine's failed runs, and keeps its repeated commands apart", function()
    local samples, warnings = read [[
      {"results": [{"command": "x", "times": [1, 2], "exit_codes": [0, null]},
                   {"command": "x", "times": [3]}]}]]
    assert.equal("x 1e+09 ns/op; x#01 3e+09 ns/op", samples)
    assert.matches("^f:1: x failed in 1 of 2.*\nf:2: x appears again", warnings)
  end)

  it("converts libtest's units", function()
    assert.same({ "a b 1200.5 ns/op; d 2e+06 ns/op", "f:2: c failed" }, {
      read [[
test a b   ... bench: 1,200.5 ns/iter (+/- 1)
test c ... FAILED
test d ... bench: 2 ms/iter]],
    })
  end)

  data.it("accepts every real file", "results", function()
    local paths = data.list("results", ".")
    for _, path in ipairs(paths) do
      if not path:find "/criterion/" and not (path:find "/benchstat/" and not path:find "txt$") then
        local outcome = cli.run { "convert", path, "--format=json" }
        assert.same(
          { path, 0, 1 },
          { path, outcome.status, (json.decode(outcome.out, path) or {}).schema }
        )
      end
    end
    assert.is_true(#paths > 50)
  end)

  data.it("gives Criterion's own medians", "results/criterion", function()
    for _, path in ipairs(data.list("results/criterion", "^sample.json$")) do
      local run = files.split(path)
      local estimates = json.read(run .. "/estimates.json")
      local expected = (estimates.median or estimates.Median).point_estimate
      local folder = run:gsub("/new$", "")
      assert.near(
        expected,
        json.decode(cli.ok { "convert", folder, "--format=json" }).results[1].summary.median,
        expected * 1e-9
      )
    end
  end)
end)

describe("Google Benchmark's time unit", function()
  it("holds for its CPU time too", function()
    local entry = '{"name":"a","iterations":1,"real_time":2,"cpu_time":1.5,"time_unit":"us"}'
    local path = scratch.file("a.json", ('{"benchmarks":[%s]}'):format(entry))
    assert.matches("2000 ns/op%s+1500 cpu%-ns/op", cli.ok { "convert", path })
  end)
end)
