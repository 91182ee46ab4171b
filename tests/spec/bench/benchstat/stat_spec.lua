local cli = require "tests.support.cli"
local data = require "tests.support.data"
local files = require "benchlab.system.files"

local go_file = require("tests.support.results").go_file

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
