local bl = require "benchlab"
local cli = require "tests.support.cli"
local recordings = require "tests.support.recordings"
local traces = require "tests.support.traces"

local at, lines = recordings.at, traces.lines

describe("the log of presents", function()
  local function ends(w)
    w:name(at(1000, 40, 0), "game")
  end
  local PRESENTS = {
    { -5, -4, 7, 41, 1 },
    { 100, 110, 7, 41, 1 },
    { 200, 201, 8, 41, 3 },
    { 400, nil, 7, 42, 1 },
    { 2000, 2001, 7, 41, 1 },
  }

  it("is found beside the file or in the folder, and cut to the trace", function()
    local folder = recordings.folder(ends, {}, { ["presents.log"] = recordings.presents(PRESENTS) })
    for _, path in ipairs { folder, folder .. "/perf.data" } do
      local tr = assert(bl.open(path))
      assert.same(
        { "100000 10000 7 vulkan", "200000 1000 8 egl", "400000 - 7 vulkan" },
        lines(tr.presents, "ts, dur, swap_chain, api")
      )
      assert.same({ "300000 42 game" }, lines(tr.frames, "dur, thread.tid, process.name"))
      assert.equal(1, cli.json({ "trace", "frames", path }).frames[1].frames)
    end
  end)

  it("is left out on another clock, and says when it was full", function()
    local log = recordings.presents(PRESENTS, 9)
    local other = recordings.folder(ends, { monotonic = false }, { ["presents.log"] = log })
    assert.is_false(bl.open(other):has "presents")
    assert.matches("record with %-k mono", recordings.warnings(other))
    assert.matches(
      "was full",
      recordings.warnings(recordings.folder(ends, {}, { ["presents.log"] = log }))
    )
  end)
end)
