local cli = require "tests.support.cli"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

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
    assert.equal(0, cli.json({ "compare", report, go }).results[1].change)
  end)
end)
