-- What a comparison tells a CI job.

local cli = require "tests.support.cli"
local data = require "tests.support.data"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"

-- A report with a result for each entry, which gives its `median` and any other members.
local function report(entries)
  local results = {}
  for i, entry in ipairs(entries) do
    results[i] = entry
    entry.samples_ns = {}
    for k = 1, entry.count or 20 do
      entry.samples_ns[k] = entry.median + k / 1000
    end
  end
  return scratch.file("r.json", json.encode { schema = 1, environment = {}, results = results })
end

local function gate(...)
  local outcome = cli.run { "compare", ... }
  return { outcome.status, outcome.out:match "\nGate: ([^\r\n]*)\r?\n$" }
end

describe("the gate", function()
  local old = report { { name = "a", median = 100 }, { name = "b", median = 100 } }

  it("says in its last line what it decided, and why", function()
    assert.same({ 0, "passed (exit 0): no regression among 2 cases" }, gate(old, old))
    local slower = report { { name = "a", median = 200 }, { name = "b", median = 100 } }
    assert.same({ 1, "failed (exit 1): 1 regressed (a)" }, gate(old, slower))
  end)

  it("fails on what is inconclusive or missing only when asked", function()
    local new = report { { name = "a", median = 200, count = 1 }, { name = "c", median = 1 } }
    local status, says = table.unpack(gate(old, new))
    assert.equal(0, status)
    assert.matches("would fail on 1 inconclusive %(a%), 1 missing %(b%)$", says)
    assert.same({ 1, "failed (exit 1): 1 missing (b)" }, gate(old, new, "--fail-on=missing"))
    assert.same(
      { 1, "failed (exit 1): 1 inconclusive (a), 1 missing (b)" },
      gate(old, new, "--fail-on=inconclusive,missing")
    )
    assert.matches(
      "did you mean 'missing'",
      cli.refusal { "compare", old, new, "--fail-on=mising" }
    )
  end)

  it("is in the JSON and on the page", function()
    local page = scratch.folder {} .. "/page.html"
    assert.equal(0, cli.json({ "compare", old, old, "--json=-", "--html", page }).gate.status)
    assert.matches("Gate: passed", files.read(page))
  end)

  it("uses the threshold that a report has for a case, unless it is given one", function()
    local new = report { { name = "a", median = 120, threshold = 0.5 } }
    assert.equal(0, gate(old, new)[1])
    assert.equal(1, gate(old, new, "--threshold=5")[1])
  end)

  for _, name in ipairs { "all-failed", "nothing-in-common" } do
    data.it("gives no decision on " .. name, "../cases/results", function(folder)
      local stem = folder .. "/" .. name
      local status, says = table.unpack(gate(stem .. ".old.json", stem .. ".new.json"))
      assert.same({ 2, "no decision (exit 2): nothing was compared" }, { status, says })
    end)
  end
end)

describe("the warnings of two reports", function()
  local function warned(empty_says, other)
    local reliability = { grade = "poor", reasons = { { name = "empty", says = empty_says } } }
    local warnings = { empty_says, other }
    return report { { name = "a", median = 1, reliability = reliability, warnings = warnings } }
  end

  it("travel into their comparison, once each", function()
    local old, new = warned("empty at 1 ns", "only here"), warned "empty at 2 ns"
    local warnings = cli.json({ "compare", old, new, "--json=-" }).results[1].warnings
    assert.same({ "empty at 2 ns", "old: only here" }, { table.unpack(warnings, #warnings - 1) })
  end)
end)
