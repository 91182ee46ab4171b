-- Usage: benchlab lua tests/bench/logs.lua FOLDER ROWS [OTHER_BENCHLAB]
-- The peak resident size and the time of `trace frames` on a long log of each layout. The logs are
-- made up, and kept in FOLDER for the next run.

package.path = "./?.lua"

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local timing = require "tests.bench.timing"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local folder, rows, other = ...
rows = math.tointeger(rows)

local START = "Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags,"
  .. "AllowsTearing,PresentMode,"
local PROGRAM = "game.exe,4120,0x1F2A0,DXGI,0,512,1,Hardware: Independent Flip,"

local function narrow_row(_, now, time)
  return ("%s%.3f,%.3f,%.3f,%.3f,%.3f"):format(
    PROGRAM,
    now,
    time,
    time + math.random() - 0.5,
    math.random() / 4,
    5 + 10 * math.random()
  )
end

-- Every tenth row is the compositor's. By whether they are: the time of a stream's latest row.
local latest = {}

local function wide_row(i, now, time)
  local is_compositor = i % 10 == 0
  local interval = now - (i > 10 and latest[is_compositor] or now - time)
  latest[is_compositor] = now
  local function some(most)
    return ("%.4f"):format(most * math.random())
  end
  return table.concat({
    is_compositor and PROGRAM:gsub("game.exe,4120", "dwm.exe,1268") .. "Application"
      or PROGRAM .. "Application",
    ("%.4f,NA,%.4f"):format(now, interval),
    some(2 * time),
    some(0.3),
    some(9),
    some(20),
    ("NA,%.4f"):format(now - time),
    some(2 * time),
    some(time),
    some(0.3),
    some(2),
    some(time),
    some(time),
    some(4),
    ("0.0000,%.4f,%.4f,NA"):format(math.random() - 0.5, now - time),
    i % 7 == 0 and some(40) or "NA",
    "NA,NA",
  }, ",")
end

local NARROW = START
  .. "TimeInMs,MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI,MsUntilDisplayed"
local WIDE = START
  .. "FrameType,TimeInMs,MsBetweenSimulationStart,MsBetweenPresents,MsBetweenDisplayChange,"
  .. "MsInPresentAPI,MsRenderPresentLatency,MsUntilDisplayed,MsPCLatency,CPUStartTimeInMs,"
  .. "MsBetweenAppStart,MsCPUBusy,MsCPUWait,MsGPULatency,MsGPUTime,MsGPUBusy,MsGPUWait,MsVideoBusy,"
  .. "MsAnimationError,AnimationTime,MsFlipDelay,MsAllInputToPhotonLatency,MsClickToPhotonLatency,"
  .. "MsInstrumentedLatency"
local BOM = "\xEF\xBB\xBF"

local LAYOUTS = {
  { name = "wide", header = WIDE, row = wide_row },
  { name = "wide-crlf-bom", header = BOM .. WIDE, row = wide_row, line_end = "\r\n" },
  { name = "narrow", header = NARROW, row = narrow_row },
  { name = "narrow-crlf-bom", header = BOM .. NARROW, row = narrow_row, line_end = "\r\n" },
  {
    name = "narrow-bursts",
    header = NARROW,
    -- Each rendered frame takes two rows' time, and a generated one follows it at once.
    row = function(i, now, time)
      local interval = i % 2 == 0 and 0.3 or 2 * time
      latest.burst = (i > 1 and latest.burst or now - time) + interval
      return narrow_row(i, latest.burst, interval)
    end,
  },
  {
    name = "mangohud-full",
    header = "os,cpu,gpu\nLinux,CPU,GPU\nfps,frametime,cpu_load,cpu_power,gpu_load,cpu_temp,gpu_temp,"
      .. "gpu_core_clock,gpu_mem_clock,gpu_vram_used,gpu_power,ram_used,swap_used,process_rss,cpu_mhz,elapsed",
    -- Sensors are polled twice a second.
    row = function(i, now, time)
      local poll = i // 30 * 7919 % 1000
      local sensors = "%.4f,%.4f,%d,%d,%d,%d,1750,%.5f,%d,%.5f,0,%.5f,%d"
      sensors = sensors:format(
        poll / 23,
        poll / 17,
        poll % 90,
        60 + poll % 9,
        70 + poll % 5,
        1800 + poll,
        4 + poll / 999,
        100 + poll % 80,
        9 + poll / 777,
        3 + poll / 555,
        4000 + poll
      )
      return ("%.3f,%.4f,%s,%.0f"):format(1000 / time, time, sensors, now * 1e6)
    end,
  },
  {
    name = "mangohud",
    header = "os,cpu,gpu\nLinux,CPU,GPU\nfps,frametime,cpu_load,gpu_load,elapsed",
    row = function(i, now, time)
      return ("%.3f,%.4f,%d,%d,%.0f"):format(
        1000 / time,
        time,
        i // 30 % 40,
        i // 30 % 90,
        now * 1e6
      )
    end,
  },
  {
    name = "fraps",
    header = "Frame, Time (ms)",
    line_end = "\r\n",
    row = function(i, now)
      return ("%5d,%10.3f"):format(i, now)
    end,
  },
}

local function written(layout, count)
  local path, line_end =
    ("%s/%s-%d.csv"):format(folder, layout.name, count), layout.line_end or "\n"
  if lfs.attributes(path) then return path end
  failure.check(files.make_folder(folder))
  math.randomseed(1)
  output.save(path, function(write)
    write(layout.header, line_end)
    local now = 0
    for i = 1, count do
      local time = 12 + 5 * math.random() + (math.random(300) == 1 and 80 * math.random() or 0)
      now = now + time
      write(layout.row(i, now, time), line_end)
    end
  end)
  return path
end

for _, layout in ipairs(LAYOUTS) do
  local path = written(layout, rows)
  local size, programs = lfs.attributes(path, "size"), {}
  programs[1] = { system.executable(), "trace", "frames", path }
  local other_reads_it = other and process.output { other, "trace", "frames", written(layout, 10) }
  programs[2] = other_reads_it and { other, "trace", "frames", path } or nil
  local ours, theirs = timing.run(1, programs)
  print(("%s: %s rows in %s"):format(layout.name, units.count(rows), units.time(ours.time)))
  local peak = units.bytes(ours.peak)
  timing.show("peak resident size / the file's", peak, units.bytes(size), ours.peak / size, 1.5)
  if theirs then
    timing.show_times("time / the other's", ours, theirs, 1)
    timing.show("peak / the other's", peak, units.bytes(theirs.peak), ours.peak / theirs.peak, 1)
  end
  output.flush()
end
