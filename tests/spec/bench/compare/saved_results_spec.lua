local cli = require "tests.support.cli"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"

local go_file = require("tests.support.results").go_file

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
