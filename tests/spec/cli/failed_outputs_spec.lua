local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"
local traces = require "tests.support.traces"

-- Runs a command that must fail, first with none of its outputs there, and then with good ones.
local function assert_writes_nothing(arguments, options)
  for _, content in ipairs { false, "good" } do
    local words, before = { table.unpack(arguments) }, {}
    for _, option in ipairs(options) do
      words[#words + 1], before[option] = ("--%s=%s"):format(option, option), content or nil
    end
    words.cwd = scratch.folder(before)
    local outcome, after = cli.run(words), {}
    assert.equal(2, outcome.status, outcome.err)
    assert.matches("is not written: there is no result", outcome.err)
    for name in lfs.dir(words.cwd) do
      after[name] = files.read(words.cwd .. "/" .. name)
    end
    assert.same(before, after)
  end
end

describe("a command that fails", function()
  local FAILING = 'bl.bench "bad" { run = error }'

  it("writes no file when every case failed", function()
    assert_writes_nothing({ suites.write(FAILING) }, { "json", "html", "cpuprofile", "memprofile" })
  end)

  it("still saves the cases that did not", function()
    local path = scratch.file("out.json", "old")
    local suite = suites.write(FAILING .. 'bl.bench "fine" { run = os.clock }')
    assert.equal(2, cli.run({ suite, "--quick", "--json", path }).status)
    assert.equal("fine", json.read(path).results[1].name)
  end)

  it("converts no file without measurements", function()
    assert_writes_nothing({ "convert", scratch.file("in.txt", "goos: linux\n") }, { "output" })
  end)

  it("writes no report of which every section failed", function()
    local section = 'require("benchlab.layout").section "bad" { title = "Bad", build = error }'
    local layout = scratch.file("layout.lua", section)
    local options = { "out", "json", "html", "folded", "perfetto" }
    assert_writes_nothing(
      { "trace", "analyze", traces.demo(), "--layout", layout, "-s", "bad" },
      options
    )
  end)
end)
