-- Usage: benchlab lua tests/bench/trace.lua FOLDER [small|large]
-- Times whole `trace` commands beside md5sum of the same file, taking turns, and prints the ratios.
-- The large traces are simulated, and kept in FOLDER for the next run.

package.path = "./?.lua"

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local game = require "benchlab.trace.simulate.game"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local timing = require "tests.bench.timing"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local folder, only = ...
local benchlab = system.executable()
local LARGE_FRAMES = 27000

local function simulated(frames)
  local path = ("%s/game-%d.etl"):format(folder, frames)
  if not lfs.attributes(path) then
    print(("Writing %s, once..."):format(path))
    failure.check(files.make_folder(folder))
    output.save(path, function(write)
      game.play(
        write,
        { frames = frames, stalls = game.touring(40), functions = 5000, etl = { cpus = 8 } }
      )
    end)
  end
  return path
end

local function compare(path, rounds, report_target)
  local size = lfs.attributes(path, "size")
  local records = require("benchlab").open(path, { tables = {} }).info.counts.records
  print(("%s: %.0f MB, %s records"):format(path, size / 1e6, units.count(records)))
  local md5, report, analysis = timing.run(rounds, {
    { "md5sum", path },
    { benchlab, "trace", "report", path },
    { benchlab, "trace", "analyze", "--no-presentmon", path },
  })
  timing.show_times("trace report / md5sum", report, md5, report_target)
  timing.show_times("trace analyze / md5sum", analysis, md5, 1)
  analysis.size = size
  return analysis
end

local small = (os.getenv "BENCHLAB_TEST_DATA" or "../shared/data") .. "/etl/win7-dpc-cswitch.etl"
if not lfs.attributes(small) then
  print(small .. " is not there (set BENCHLAB_TEST_DATA); skipped")
elseif not only or only == "small" then
  compare(small, 31, 0.5)
end
if only == "small" then return end

local large = compare(simulated(LARGE_FRAMES), 11, 0.25)
timing.show(
  "its peak resident size / the file's",
  units.bytes(large.peak),
  units.bytes(large.size),
  large.peak / large.size,
  1
)
if only == "large" then return end

-- Growth is judged for each byte, so linear is 1. A tenth more allows for noise.
local huge = compare(simulated(10 * LARGE_FRAMES), 3, 0.25)
local growth = huge.size / large.size
timing.show(
  "analyze's time a byte, at ten times",
  units.time(huge.time),
  units.time(large.time),
  huge.time / large.time / growth,
  1.1
)
timing.show(
  "its memory a byte, at ten times",
  units.bytes(huge.peak),
  units.bytes(large.peak),
  huge.peak / large.peak / growth,
  1.1
)
