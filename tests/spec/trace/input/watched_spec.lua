-- The folder of a watched run, made up.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local frame_log = require "benchlab.trace.input.frame_log"
local scratch = require "tests.support.scratch"

local START, MS = 5000000000, 1000000

local function source(number)
  return { pid = 7, tid = 8, kind = 1, swap_chain = number, process = "game", thread = "render" }
end

-- Each present is a source, a start and a length.
local function log_of(presents)
  local encoder = frame_log.encoder()
  local pieces = { frame_log.MAGIC, encoder:time(START) }
  for _, present in ipairs(presents) do
    local start = START + present[2]
    pieces[#pieces + 1] = encoder:present(present[1], start, present[3] and start + present[3] or 0)
  end
  return table.concat(pieces)
end

local function open(log, index)
  return bl.open(scratch.folder { ["frames.log"] = log, ["run.json"] = index or "{}" })
end

describe("a watched run", function()
  local only = source(1)
  local log = log_of { { only, MS, 375 }, { only, 9 * MS + 1, 20 * MS }, { only, 60000 * MS } }

  it("has its presents to the nanosecond, across any gap", function()
    local starts, lengths = assert(open(log)).presents:values "ts, dur"
    assert.same({ { MS, 9 * MS + 1, 60000 * MS }, { 375, 20 * MS } }, { starts, lengths })
    assert.equal("game/render (8)", tostring(assert(open(log)).presents[1].thread))
  end)

  it("tells apart more swap chains than its log has slots", function()
    local presents, sources = {}, {}
    for i = 1, 600 do
      sources[(i - 1) % 300 + 1] = sources[(i - 1) % 300 + 1] or source(i)
      presents[i] = { sources[(i - 1) % 300 + 1], i * MS, 1 }
    end
    assert.equal(300, #assert(open(log_of(presents))).frames:where "dur == 300ms")
  end)

  it("opens as far as it goes when it was cut short anywhere", function()
    local most = 0
    for length = 17, #log do
      local count = assert(open(log:sub(1, length))).info.counts.presents or 0
      assert.is_true(count >= most)
      most = count
    end
    assert.equal(3, most)
  end)

  it("says what is damaged", function()
    assert.matches("frames.log is damaged, or of a later version", select(2, open "BLFRAM02"))
    local folder = scratch.folder { ["frames.log"] = log, ["run.json"] = "{" }
    local report = cli.json { "trace", "analyze", folder }
    assert.matches("run.json.*no clip explains a hitch", table.concat(report.overview.warnings))
    local listed = '{"clips": [{"name": "clip-0001", "from_ns": 0}]}'
    folder = scratch.folder { ["frames.log"] = log, ["run.json"] = listed }
    report = cli.json { "trace", "analyze", folder }
    assert.matches("lists 1 clip whose folder is gone", table.concat(report.overview.warnings))
    local index =
      '{"clips":[1,{"name":"../x","from_ns":0},{"name":"gone","from_ns":0}],"dropped":"x"}'
    assert.same({}, assert(open(log, index)).info.run.clips)
  end)
end)
