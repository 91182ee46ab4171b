local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local scratch = require "tests.support.scratch"

describe("reading text", function()
  it("gives the same UTF-8 however it was saved", function()
    for _, saved in ipairs {
      "aé€\nb\n",
      "\xEF\xBB\xBFaé€\r\nb\r\n",
      "aé€\rb\r",
      "\xFF\xFEa\0\xE9\0\xAC\x20\n\0b\0\n\0",
      "\xFE\xFF\0a\0\xE9\x20\xAC\0\n\0b\0\n",
    } do
      assert.equal("aé€\nb\n", files.decode(saved))
    end
  end)

  it("guesses no encoding", function()
    for _, saved in ipairs { "a\xE9\x80", "a\0b\0", "\xFF", "" } do
      assert.equal(saved, files.decode(saved))
    end
  end)

  it("says what to do with UTF-16 that has no byte-order mark", function()
    local path = scratch.file("a.txt", (("FrameTime\n1\n"):gsub(".", "%0\0")))
    for _, command in ipairs { { "stat", path }, { "trace", "frames", path } } do
      assert.matches("save it as UTF%-8", cli.refusal(command))
    end
    assert.matches("save it as UTF%-8", select(2, files.load(path)))
  end)

  it("measures wide and combining characters", function()
    local width = require("benchlab.core.text").width
    assert.same(
      { 2, 4, 2, 1, 1 },
      { width "aé", width "日本", width "⌚", width "ก\u{E34}", width "\xFF" }
    )
  end)

  it("warns of results that are not UTF-8, and keeps their names apart", function()
    local saved = "goos: linux\nBenchmarkGr\xF6\xDFe 1 2 ns/op\nBenchmarkGr\xFC\xDFe 1 3 ns/op\n"
    local read = assert(require("benchlab.bench.results").read(scratch.file("go.txt", saved)))
    assert.are_not.equal(read.records[1].name, read.records[2].name)
    assert.matches("go.txt:2: this is not UTF%-8", read.warnings[1])
  end)

  it("loads Lua with a byte-order mark or a #! line, and refuses bytecode", function()
    assert.equal(1, files.compile("\xEF\xBB\xBFreturn 1\r\n", "a.lua")())
    assert.equal(2, files.compile("#!/usr/bin/benchlab\nreturn 2", "a.lua")())
    assert.is_nil(files.compile(string.dump(function() end), "a.lua"))
  end)
end)

describe("saving a file", function()
  it("leaves the earlier file, and nothing else, when writing fails", function()
    local path = scratch.file("report.json", "earlier")
    assert.has_error(function()
      output.save(path, function(write)
        write "half"
        error("stopped", 0)
      end)
    end, "stopped")
    assert.equal("earlier", files.read(path))
    local entries = 0
    for _ in lfs.dir((files.split(path))) do
      entries = entries + 1
    end
    assert.equal(3, entries)
  end)

  it("says ahead of time that a path cannot be written", function()
    local path = scratch.folder() .. "/missing/report.json"
    assert.has_error(function()
      output.probe(path)
    end, ("cannot write %s: No such file or directory"):format(path))
  end)
end)
