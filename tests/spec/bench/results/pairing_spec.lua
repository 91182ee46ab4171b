local cli = require "tests.support.cli"
local data = require "tests.support.data"
local json = require "benchlab.format.json"
local results = require "benchlab.bench.results"
local scratch = require "tests.support.scratch"

local function compare(old, new, ...)
  local outcome = cli.run { "compare", old, new, "--json=-", ... }
  return assert(json.decode(outcome.out, outcome.err)), outcome.status
end

local function assert_results(expected, comparison)
  assert.equal(#expected, #comparison.results)
  for i, result in ipairs(comparison.results) do
    assert.same({ expected[i][1], expected[i][2] }, { result.name, result.verdict })
    assert.near(expected[i][3], result.change, 0.02)
  end
end

local function hyperfine(entries)
  return assert(results.parse(json.encode { results = entries }, "f"))
end

local function names(entries)
  for _, entry in ipairs(entries) do
    entry.times = { 1 }
  end
  local list = {}
  for i, record in ipairs(hyperfine(entries).records) do
    list[i] = record.name
  end
  return list
end

describe("hyperfine's entries", function()
  local function case(name, test)
    data.it("compare rightly: " .. name, "../cases/results", function(folder)
      local path = folder .. "/" .. name
      test(compare(path .. ".old.json", path .. ".new.json"))
    end)
  end

  case("parameter-added", function(comparison, status)
    assert_results(
      { { "pack/level=6", "regressed", 1 }, { "pack/level=9", "regressed", 1 } },
      comparison
    )
    assert.same({ 1, {}, { "pack/level=1" } }, { status, comparison.only_old, comparison.only_new })
  end)

  case("parameters-reordered", function(comparison, status)
    assert_results(
      { { "pack/level=1", "unchanged", 0 }, { "pack/level=9", "unchanged", 0 } },
      comparison
    )
    assert.equal(0, status)
  end)

  case("second-layout", function(comparison, status)
    assert_results({ { "pack", "regressed", 1 } }, comparison)
    assert.equal(1, status)
  end)

  it("get the parameters that they do not show, alone or among others", function()
    local entries, expected = {}, {}
    for name, entry in pairs {
      ["gzip -6"] = { command = "gzip -6", parameters = { level = "6" } },
      ["sleep 0.1"] = { command = "sleep 0.1", parameters = { n = "1" } },
      ["ld libfoo.so"] = { command = "ld libfoo.so", parameters = { x = "foo", flag = "" } },
      ["fill 1024/n=1"] = { command = "fill 1024", parameters = { n = "1" } },
      ["fill 1024/n=2"] = { command = "fill 1024", parameters = { n = "2" } },
      ["pack/mode=a/n=3"] = { command = "pack", parameters = { n = 3, mode = "a" } },
      ["run 1/b=1"] = { command = "run 1", parameters = { a = "1", b = "1" } },
      ["zip/n=6"] = { name = "zip", command = "gzip -6", parameters = { n = { value = "6" } } },
    } do
      assert.same({ name }, names { entry })
      entries[#entries + 1], expected[#expected + 1] = entry, name
    end
    assert.same(expected, names(entries))
  end)

  it("get all that is known of them where that is not enough", function()
    assert.same(
      { "cmp 1 2/n=1", "cmp 1 2/n=2", "x (a)", "x (b)" },
      names {
        { command = "cmp 1 2", parameters = { n = "1" } },
        { command = "cmp 1 2", parameters = { n = "2" } },
        { name = "x", command = "a" },
        { name = "x", command = "b" },
      }
    )
  end)
end)

describe("hyperfine 2's JSON", function()
  local function converted(entry)
    local source = json.encode { schema_version = 2, results = { entry } }
    return cli.ok { "convert", scratch.file("h.json", source) }
  end

  it("gives each metric of each run that succeeded", function()
    local function run(code)
      return {
        time_wall_clock = { value = 2, unit = "second" },
        time_user = { value = 0.5, unit = "second" },
        time_system = { value = 1, unit = "fortnight" },
        memory_peak_resident = { value = 4096, unit = "byte" },
        instructions = { value = 7 },
        exit_code = code,
      }
    end
    local out, err = converted { command = "x", measurements = { run(0), run(1), run(json.null) } }
    assert.equal(
      "BenchmarkX\t1\t2000000000 ns/op\t4096 peak-RSS-bytes\t500000000 user-ns/op\t7 instructions/op\n",
      out
    )
    assert.matches("time_system has an unknown unit.*failed in 2 of 3 runs", err)
  end)

  it("gives its median when it has no runs", function()
    local summary = { time_wall_clock = { unit = "second", mean = 2, median = 1 } }
    assert.matches("\t1000000000 ns/op", (converted { command = "x", summary = summary }))
  end)

  it("is the latest that is read", function()
    local later = scratch.file("h.json", '{"schema_version": 3, "results": []}')
    assert.matches("later hyperfine", cli.refusal { "convert", later })
  end)
end)

describe("benchmarks that only their order tells apart", function()
  local function six(time)
    return { time, time, time, time, time, time }
  end

  local function go(first, second)
    return function(a, b)
      local lines = ("Benchmark%s-8 1 %d ns/op\nBenchmark%s-8 1 %d ns/op\n"):format(
        first,
        a,
        second,
        b
      )
      return lines:rep(6)
    end
  end

  local function gbench(entry_of)
    return function(...)
      local entries = {}
      for family, time in ipairs { ... } do
        for _, entry in ipairs(entry_of(time)) do
          entry.name, entry.run_name, entry.family_index = "x", "x", family
          entry.real_time, entries[#entries + 1] = time, entry
        end
      end
      return json.encode { benchmarks = entries }
    end
  end

  local function repetitions(has_failed)
    local entries = {}
    for i = 1, 6 do
      entries[i] = { repetition_index = i - 1, error_occurred = has_failed }
    end
    return entries
  end

  for format, write in pairs {
    hyperfine = function(a, b)
      return json.encode {
        results = { { command = "x", times = six(a) }, { command = "x", times = six(b) } },
      }
    end,
    benchlab = function(a, b)
      return json.encode {
        schema = 1,
        results = { { name = "x", samples_ns = six(a) }, { name = "x", samples_ns = six(b) } },
      }
    end,
    Go = go("A/x/y", "A/x#01/y"),
    ["Go, unnamed"] = go("A/#00", "A/#01"),
    ["Google Benchmark"] = gbench(function()
      return repetitions(false)
    end),
    ["Google Benchmark, one failed"] = gbench(function(time)
      return repetitions(time == 2)
    end),
    ["Google Benchmark's aggregates"] = gbench(function()
      return { { run_type = "aggregate", aggregate_name = "median" } }
    end),
  } do
    it("get no verdict: " .. format, function()
      local old, new = scratch.file("old", write(1, 2)), scratch.file("new", write(2, 5))
      local comparison, status = compare(old, new)
      assert.same({ 0, true }, { status, #comparison.results > 0 })
      for _, result in ipairs(comparison.results) do
        assert.equal("inconclusive", result.verdict)
        assert.matches("several benchmarks have this name", result.warnings[1])
      end
      local out = cli.ok { "stat", old, new }
      assert.matches("several benchmarks have this name", out)
      assert.not_matches("p=", out)
    end)
  end

  it("do not include those that merely end in a number", function()
    local write = go("Bug#12", "Bug#13")
    assert_results(
      { { "Bug#12-8", "regressed", 1 }, { "Bug#13-8", "unchanged", 0 } },
      (compare(scratch.file("old", write(1, 2)), scratch.file("new", write(2, 2))))
    )
  end)
end)
