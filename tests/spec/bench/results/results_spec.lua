local cli = require "tests.support.cli"
local data = require "tests.support.data"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local results = require "benchlab.bench.results"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

local function go_file(samples, heading)
  local lines = { heading or "" }
  for _, name in ipairs(require("benchlab.format.fields").names(samples)) do
    for _, value in ipairs(samples[name]) do
      lines[#lines + 1] = ("Benchmark%s 1 %s"):format(
        name,
        tonumber(value) and value .. " ns/op" or value
      )
    end
  end
  return scratch.file("results.txt", table.concat(lines, "\n"))
end

local function around(centre, count, step)
  local values = {}
  for i = 1, count do
    values[i] = centre + (i - (count + 1) / 2) * (step or 0.01)
  end
  return values
end

local function compare(old, new, ...)
  local outcome = cli.run { "compare", old, new, "--json=-", ... }
  return assert(json.decode(outcome.out, outcome.err)), outcome
end

describe("compare", function()
  it("needs both the threshold and significance", function()
    local base = around(100, 30)
    local comparison, outcome = compare(
      go_file({ A = base, B = base, C = base, D = around(100, 30, 5), Old = base }, "cpu: one"),
      go_file({
        A = around(110, 30),
        B = around(90, 30),
        C = around(102, 30),
        D = around(110, 30, 5),
        New = base,
      }, "cpu: two")
    )
    local verdicts = {}
    for i, result in ipairs(comparison.results) do
      verdicts[i] = result.verdict
    end
    assert.same({ "regressed", "improved", "unchanged", "inconclusive" }, verdicts)
    assert.near(0.1, comparison.results[1].change, 1e-12)
    assert.same(
      { 1, { "Old" }, { "New" } },
      { outcome.status, comparison.only_old, comparison.only_new }
    )
    assert.matches("machines differ: cpu one against two", outcome.err)
    assert.same({}, comparison.results[1].warnings)
    assert.matches("benchlab ab", comparison.results[4].warnings[1])
  end)

  it("is exact with few samples, and says how many it needs with too few", function()
    local comparison, outcome =
      compare(go_file { A = around(100, 5), B = { 1 } }, go_file { A = around(90, 5), B = { 2 } })
    assert.near(2 / 252, comparison.results[1].p, 1e-12)
    assert.same(
      { 0, 1, "inconclusive" },
      { outcome.status, comparison.results[2].change, comparison.results[2].verdict }
    )
    assert.matches("needs 5 a side", comparison.results[2].warnings[1])
  end)

  it("compares any metric, knowing which way is better", function()
    local function file(text)
      return go_file { A = { text, text, text, text, text, text } }
    end
    local old, new = file "5 ns/op 10 MB/s 0 allocs/op", file "5 ns/op 20 MB/s 1 allocs/op"
    assert.equal("improved", compare(old, new, "--metric=MB/s").results[1].verdict)
    assert.equal("regressed", compare(old, new, "--metric=allocs").results[1].verdict)
    assert.matches("did you mean 'allocs'", cli.refusal { "compare", old, new, "--metric=alocs" })
  end)

  it("takes sec/op for a time, and asks for a metric where there is no time", function()
    local result = compare(go_file { A = { "0.5 sec/op" } }, go_file { A = { 1e9 } }).results[1]
    assert.same({ 5e8, 1 }, { result.old_ns, result.change })
    local cycles = go_file { A = { "5 cycles/op" } }
    assert.matches(
      "no times; give %-%-metric one of: cycles",
      cli.refusal { "compare", cycles, cycles }
    )
  end)

  it("reads a report with only the members of schema 1, and uses its stored median", function()
    local function report(median, cpu)
      local summary = { median = median }
      local result =
        { name = "a", samples_ns = { 1, 2, 90 }, throughput = json.null, summary = summary }
      local environment = { cpu = cpu, pinned_cpu = json.null }
      return scratch.file(
        "r",
        json.encode { schema = 1, environment = environment, results = { result } }
      )
    end
    local comparison, outcome = compare(report(1.5, "x"), report(3, json.null))
    assert.same({ 1, {} }, { comparison.results[1].change, comparison.warnings })
    assert.matches("^Gate: passed", outcome.err)
  end)

  it("warns of a report whose run was interrupted", function()
    local report = { schema = 1, results = { { name = "a", samples_ns = around(100, 9) } } }
    local whole = scratch.file("whole", json.encode(report))
    report.interrupted = true
    local partial = scratch.file("partial", json.encode(report))
    assert.same(
      { partial .. " is of a run that was interrupted" },
      compare(whole, partial).warnings
    )
  end)

  it("warns when a name moved to another package", function()
    local samples = { A = around(100, 9) }
    local comparison = compare(go_file(samples, "pkg: p"), go_file(samples, "pkg: q"))
    assert.same({ "its package was p, and is q" }, comparison.results[1].warnings)
  end)

  it("never calls times of zero unchanged", function()
    local file = go_file { A = around(0, 9, 0) }
    assert.equal("inconclusive", compare(file, file).results[1].verdict)
  end)

  it("keeps one name in two packages apart, and warns of any other repeat", function()
    local line = "\nBenchmarkA 1 1 ns/op"
    local file = scratch.file("f", table.concat({ "pkg: p", "\npkg: q", "\nnote: n", "" }, line))
    local comparison, outcome = compare(file, file)
    assert.same({ "p.A", "q.A" }, { comparison.results[1].name, comparison.results[2].name })
    assert.matches("f:4: A is in more than one package.*f:6: A appears again", outcome.err)
  end)

  it("refuses a missing, empty, foreign or cut-off file", function()
    local good = go_file { A = { 1 } }
    assert.matches("cannot read", cli.refusal { "compare", good, "missing.json" })
    for content, message in pairs {
      [""] = "is empty",
      ["\0\1"] = "holds no results",
      ["{}"] = "holds no results",
      ['{\n"schema": 1,'] = ":2: not valid JSON",
      ['{"schema": 2}'] = "schema",
    } do
      assert.matches(message, cli.refusal { "compare", good, scratch.file("x", content) })
    end
  end)

  it("keeps names from becoming Markdown", function()
    local file = go_file { ["A|<b>@x"] = { 1 } }
    assert.matches(
      "| A\\|&lt;b&gt;@&#8288;x |",
      cli.ok { "compare", file, file, "--format=markdown" },
      1,
      true
    )
  end)
end)

describe("the formats of a run", function()
  local path = suites.write [[
    bl.bench "heap" { params = { size = 1 }, run = function() return {} end, work = { bytes = 8 } }
    for _, name in ipairs { "Heap/size=1", "utf-8", "=a b;c" } do
      bl.bench(name, { run = os.clock })
    end]]

  it("include Go's, with its flags and unambiguous names", function()
    local out = cli.ok {
      path,
      "--format=go",
      "-run",
      "^$",
      "-bench=.",
      "-benchtime",
      "100x",
      "-count",
      2,
      "-benchmem",
    }
    assert.matches("\ngoos: %l+\ngoarch: ", out)
    assert.equal(
      2,
      select(
        2,
        out:gsub("\nBenchmarkHeap/size=1\t100\t[%d.]+ ns/op\t[%d.]+ MB/s\t56 B/op\t1 allocs/op", "")
      )
    )
    assert.matches("\nBenchmarkHeap/size=1#01\t.*\nBenchmarkUtf%-8%-1\t.*\nBenchmark=a_b;c\t", out)
    assert.matches(
      "\nBenchmarkUtf%-8%-1\t[^\n]*\n$",
      (cli.ok { path, "utf", "--format=go", "-cpu", 1, "-benchtime=1ms", "--warmup=0" })
    )
  end)

  it("include CSV, in which a name is no formula", function()
    local out =
      cli.ok { path, "=a", "--format=csv", "--delimiter=;", "-benchtime=7x", "-c", "allocs" }
    assert.matches('^name;counter;iterations;total\n"\'=a b;c";time;7;%d+\n.*;allocs;1;0\n$', out)
  end)

  it("include CSV, with quotes where a spreadsheet could split a formula off a name", function()
    local field = require("benchlab.bench.results.write.csv").text
    assert.same({ "a;b", "a,b", '"a;=1"', '"a, @b"', '"a""b"', "a\u{FFFD}b" }, {
      field("a;b", ","),
      field("a,b", ";"),
      field("a;=1", ","),
      field("a, @b", "\t"),
      field('a"b', ","),
      field("a\nb", ","),
    })
  end)

  it("include Markdown", function()
    assert.matches(
      "^| benchmark | median .*\n| utf%-8 | ",
      (cli.ok { path, "utf", "--quick", "--format=markdown" })
    )
  end)

  it("convert there and back with every sample", function()
    local report = scratch.file "report.json"
    cli.ok { path, "heap", "--quick", "--benchmem", "--json", report }
    local go = scratch.file("go.txt", (cli.ok { "convert", report, "--format=go" }))
    local original, back =
      json.read(report).results[1],
      json.decode(cli.ok { "convert", go, "--format=json" }).results[1]
    assert.same(
      { original.samples_ns, original.counters, original.throughput, original.warnings },
      { back.samples_ns, back.counters, back.throughput, back.warnings }
    )
    assert.equal(0, compare(report, go).results[1].change)
  end)
end)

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

describe("stat", function()
  data.it("prints benchstat's published tables to the byte", "results/benchstat", function(folder)
    local cases = 0
    for expected, line in files.read(folder .. "/CASES.tsv"):gmatch "\n(%S+)\t([^\n]+)" do
      local arguments = { "stat", cwd = folder }
      for word in line:gmatch "%S+" do
        arguments[#arguments + 1] = word
      end
      local out, err = cli.ok(arguments)
      assert.equal(files.read(folder .. "/" .. expected), out)
      assert.equal(files.read(folder .. "/" .. expected:gsub("out$", "err")) or "", err)
      cases = cases + 1
    end
    assert.equal(10, cases)
  end)

  it("has none of benchstat's defects with ties, zeros and NaN", function()
    local a, b =
      go_file { X = { 10, 10, 10, 10, 11, 11 } },
      go_file { X = { 10, 10, 11, 11, 11, 11, 12, 12, 12, 12 } }
    assert.matches("p=0.071 n=6%+10", (cli.ok { "stat", a, b }))
    assert.matches("p=0.071 n=10%+6", (cli.ok { "stat", b, a }))
    local out, err = cli.ok { "stat", a, go_file { X = { 0, 0, 0, 0, "NaN ns/op" } } }
    assert.matches("%-100.00%% %(p=%S+ n=6%+4%)", out)
    assert.matches("results.txt:6: X: .*not a finite number", err)
  end)

  it("filters and projects", function()
    local file =
      go_file { ["A/n=1k-4"] = { 1 }, ["A/n=20-4"] = { "1 ns/op 2 B/op" }, ["B/n=3-8"] = { 3 } }
    local function rows(...)
      local labels = {}
      for label in cli.ok({ "stat", "-format=csv", file, ... }):gmatch "\n([^,\n]+),%d" do
        labels[#labels + 1] = label ~= "geomean" and label or nil
      end
      return table.concat(labels, ";")
    end
    assert.equal("3;20;1k", rows("-row", "/n@num", "-filter", ".unit:sec/op"))
    assert.equal("3;1k", rows("-row", "/n@(3 1k)"))
    assert.equal(
      "A/n=1k;A/n=20",
      rows("-ignore", "/gomaxprocs", "-filter", "-.unit:B/op -(.name:B)")
    )
    assert.equal(
      "A 20;B 3",
      rows("-row", ".name,/n", "-filter", '.unit:ns/op AND /n:/^2\\d/ OR .name:("B" OR C)')
    )
    assert.matches("expected ':' at character 6", cli.refusal { "stat", "-filter", ".name", file })
  end)
end)

describe("Google Benchmark's time unit", function()
  it("holds for its CPU time too", function()
    local entry = '{"name":"a","iterations":1,"real_time":2,"cpu_time":1.5,"time_unit":"us"}'
    local path = scratch.file("a.json", ('{"benchmarks":[%s]}'):format(entry))
    assert.matches("2000 ns/op%s+1500 cpu%-ns/op", cli.ok { "convert", path })
  end)
end)
