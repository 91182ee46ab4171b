local cli = require "tests.support.cli"
local data = require "tests.support.data"
local json = require "benchlab.format.json"
local platform = require "tests.support.platform"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local HEADER =
  "Application,ProcessID,SwapChainAddress,Dropped,TimeInSeconds,MsBetweenPresents,msGPUActive"

local function presentmon_log(times)
  local lines, now = { HEADER }, 0
  for i, time in ipairs(times) do
    now = now + time / 1000
    lines[i + 1] = ("Gäme.exe,40,0x00000000000000AB,%d,%.6f,%.3f,%s"):format(
      i == 2 and 1 or 0,
      now,
      time,
      i == 1 and "NA" or "2.5"
    )
  end
  return table.concat(lines, "\n") .. "\n"
end

local CLEAN = presentmon_log { 16.125, 16.125, 16.125, 16.125, 1100.5 }

local function frames(content, name)
  return cli.json { "trace", "frames", scratch.file(name or "log.csv", content) }
end

local function repeated(times, count)
  local all = {}
  for i = 1, count do
    all[i] = times[(i - 1) % #times + 1]
  end
  return all
end

describe("a frame log", function()
  data.it("of each real program gives its expected statistics", "frames", function()
    local paths = data.list("frames", "%.csv$")
    assert.is_true(#paths > 0)
    for _, path in ipairs(paths) do
      local report, expected =
        cli.json { "trace", "frames", path }, assert(json.read(path .. ".expected.json"))
      assert.equal(#expected.streams, #report.frames, path)
      assert.same({}, report.warnings, path)
      for _, want in ipairs(expected.streams) do
        local actual
        for _, stream in ipairs(report.frames) do
          local is_it = stream.pid == tonumber(want.pid)
            and tonumber(stream.swap_chain) == tonumber(want.swap_chain)
          if is_it and stream.process == want.application then actual = stream end
        end
        for _, name in ipairs {
          "frames",
          "stutters",
          "avg_fps",
          "min_fps",
          "low_1_fps",
          "low_01_fps",
          "avg_1_fps",
          "avg_01_fps",
        } do
          assert.near(want[name], actual[name], 1e-6 + want[name] * 1e-6, path .. " " .. name)
        end
      end
    end
  end)

  it("gives rates, lows, dropped frames and the statistics of each metric", function()
    local stream = frames(
      presentmon_log(table.move({ 100, 50, 21 }, 1, 3, 199, repeated({ 10 }, 198)))
    ).frames[1]
    assert.same({ "Gäme.exe", 40, "0xAB", 201, 3, 1 }, {
      stream.process,
      stream.pid,
      stream.swap_chain,
      stream.frames,
      stream.stutters,
      stream.dropped,
    })
    assert.near(201000 / 2151, stream.avg_fps, 1e-9)
    assert.same(
      { 10, 1000 / 21, 1000 / 57, 10 },
      { stream.min_fps, stream.low_1_fps, stream.avg_1_fps, stream.avg_01_fps }
    )
    assert.near(1000 / 90, stream.low_01_fps, 1e-9)
    assert.same(
      { "msGPUActive", 200, 2500000 },
      { stream.metrics[3].name, stream.metrics[3].count, stream.metrics[3].p999_ns }
    )
  end)

  it("reads the same however a spreadsheet saved it", function()
    local semicolons = CLEAN:gsub(",", ";"):gsub("(%d)%.(%d)", "%1,%2")
    local utf16 = CLEAN:gsub(utf8.charpattern, function(letter)
      return string.pack("<I2", utf8.codepoint(letter))
    end)
    for what, saved in pairs {
      ["semicolons and decimal commas"] = semicolons,
      ["thousands"] = semicolons:gsub("1100,", "1.100,"),
      ["quoted decimal commas"] = semicolons:gsub("[^;\n]+", '"%0"'):gsub(";", ","),
      ["tabs"] = CLEAN:gsub(",", "\t"),
      ["a byte-order mark and CRLF"] = "\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n"),
      ["UTF-16"] = "\xFF\xFE" .. utf16,
      ["empty rows"] = CLEAN:gsub("\n", "\n,,,,,,\n\n"),
      ["a title"] = "My capture,,,\n\n" .. CLEAN,
      ["spaces and capitals"] = CLEAN:gsub("MsBetweenPresents", " MSBETWEENPRESENTS ")
        :gsub(",40,", ", 40 ,"),
      ["no last line end"] = CLEAN:sub(1, -2),
    } do
      local stream, expected = frames(saved).frames[1], frames(CLEAN).frames[1]
      stream.metrics[2].name = expected.metrics[2].name
      assert.same(expected, stream, what)
    end
  end)

  it("reads the figures of a log in Windows-1252, and warns of its letters", function()
    local semicolons = CLEAN:gsub(",", ";"):gsub("(%d)%.(%d)", "%1,%2")
    local report = frames((semicolons:gsub("ä", "\xE4"):gsub("1100,", "1\xA0100,")))
    local expected = frames(CLEAN).frames[1]
    expected.process = "G\u{FFFD}me.exe"
    assert.same(expected, report.frames[1])
    assert.matches("log.csv: this is not UTF%-8", report.warnings[1])
  end)

  it("drops a cut last line, and says so", function()
    local report = frames(CLEAN .. "Gäme.exe,40,0xAB,0,9.1,1")
    assert.same(frames(CLEAN).frames, report.frames)
    assert.matches("log.csv:7: the last line is cut off", report.warnings[1])
  end)

  it("takes a comma in a program's name for part of it", function()
    assert.equal(
      "Hello, World.exe",
      frames((CLEAN:gsub("Gäme", "Hello, World"))).frames[1].process
    )
  end)

  it("is read from CapFrameX's JSON, a stream for each run", function()
    local run = '{"CaptureData": {"MsBetweenPresents": [10, "NaN", 30], "Dropped": [false, false, true],'
      .. ' "GpuActive": [0, 0, 0], "PcLatency": null}}'
    local report = frames(
      ('{"Info": {"ProcessName": "Game"}, "Runs": [%s, %s]}'):format(run, run),
      "capture.json"
    )
    local stream = report.frames[2]
    assert.same({ "Game", "run 2", 2, 50, 1, 2 }, {
      stream.process,
      stream.swap_chain,
      stream.frames,
      stream.avg_fps,
      stream.dropped,
      #stream.metrics,
    })
  end)

  it("is read from FrameView, with its sensors", function()
    local stream = frames(
      "Application,GPU,ProcessID,SwapChainAddress,Dropped,MsBetweenPresents,GPU0Util(%),CPUCoreUtil%[ 0]\n"
        .. "g.exe,RTX 9,4,0x1,0,20,97,NA\n"
    ).frames[1]
    assert.same(
      { 50, 3, "GPU0Util(%)", 97 },
      { stream.avg_fps, #stream.metrics, stream.metrics[3].name, stream.metrics[3].max }
    )
  end)

  it("is read from MangoHud in either unit, with a warning when its rows are samples", function()
    local function mangohud(frametime, step)
      local lines = { "os,cpu,gpu", "Linux,A CPU,A GPU", "fps,frametime,cpu_load,elapsed" }
      for i = 1, 50 do
        lines[#lines + 1] = ("100,%d,12,%d"):format(frametime, i * step)
      end
      return frames(table.concat(lines, "\n"), "my_game_2024-01-02_03-04-05.csv")
    end
    for _, frametime in ipairs { 10, 10000 } do
      local report = mangohud(frametime, 10000000)
      assert.same(
        { "my_game", 100, {} },
        { report.frames[1].process, report.frames[1].avg_fps, report.warnings }
      )
    end
    local sampled = mangohud(10, 100000000)
    assert.equal(100, sampled.frames[1].avg_fps)
    assert.matches("periodic samples.*log_interval=0", sampled.warnings[1])
  end)

  it("warns of frame generation, labelled or in bursts", function()
    assert.matches(
      "bursts, as frame generation does",
      frames(presentmon_log(repeated({ 21, 0.4, 0.1 }, 90))).warnings[1]
    )
    assert.matches(
      "uses frame generation",
      frames("FrameType,FrameTime\nApplication,10\nAMD AFMF,0\n").warnings[1]
    )
    local menu_then_play = table.move(repeated({ 16 }, 50), 1, 50, 51, repeated({ 1 }, 50))
    assert.same({}, frames(presentmon_log(menu_then_play)).warnings)
  end)

  it("is refused, with advice, when it is something else", function()
    for content, message in pairs {
      ["a,b\n1,2\n"] = "neither a trace nor a frame log",
      ["0.1% Min FPS,1% Min FPS\n1,2\n"] = "MangoHud's summary",
      [HEADER .. "\n"] = "no row with a frame time",
      [""] = "x.csv is empty",
      ["{}"] = "not a CapFrameX capture",
    } do
      assert.matches(message, cli.refusal { "trace", "frames", scratch.file("x.csv", content) })
    end
  end)
end)

describe("trace compare", function()
  it("exits with 1 only when a rate fell by more than the threshold", function()
    local old = scratch.file("old.csv", presentmon_log(repeated({ 10 }, 100)))
    local slower = scratch.file("new.csv", presentmon_log(repeated({ 11 }, 100)))
    local spiky = scratch.file("new.csv", presentmon_log(repeated({ 9, 9, 9, 9, 14 }, 100)))
    assert.equal(0, cli.run { "trace", "compare", old, slower }.status)
    assert.equal(1, cli.run { "trace", "compare", old, slower, "--threshold", "9" }.status)
    assert.equal(0, cli.run { "trace", "compare", old, slower, "--threshold", "9.2" }.status)
    assert.equal(0, cli.run { "trace", "compare", slower, old, "--threshold", "0" }.status)
    assert.matches(
      "REGRESSED: 1%% low",
      cli.run { "trace", "compare", old, spiky, "--threshold", "5" }.out
    )
  end)

  it("shows causes and drivers of two traces side by side", function()
    local report = cli.json { "trace", "compare", traces.game { frames = 100 }, traces.demo() }
    local cause = report.stutters[1]
    assert.same({ "shader_compile", 0, 1 }, { cause.cause, cause.old_count, cause.new_count })
    assert.same({ "dpc", "ndis.sys" }, { report.dpc[1].kind, report.dpc[1].driver })
  end)
end)

describe("PresentMon", function()
  -- The game's own frames, but with the GPU busy for all of the slow one.
  local function game_and_log()
    local path, starts = traces.game {
      frames = 21,
      stalls = function(frame)
        return frame == 11 and { { "call", 40 * traces.MS } } or nil
      end,
    }
    local lines, pid = { HEADER }, require("benchlab").open(path).frames[1].process.pid
    for i = 2, #starts do
      local time = (starts[i] - starts[i - 1]) / 1e6
      lines[i] = ("demo-game.exe,%d,0x1,0,%.6f,%.4f,%.4f"):format(
        pid,
        100 + starts[i] / 1e9,
        time,
        time - 1
      )
    end
    return path, scratch.file("pm.csv", table.concat(lines, "\n") .. "\n")
  end

  it("has its GPU time preferred to ours", function()
    local path, csv = game_and_log()
    assert.equal(
      "waiting",
      cli.json { "trace", "analyze", path, "--no-presentmon", env = { PRESENTMON = csv } }.explain[1].cause
    )
    local report = cli.json { "trace", "analyze", path, "--presentmon", csv }
    assert.same({ "gpu_bound", 21 }, { report.explain[1].cause, report.presentmon[1].frames })
  end)

  it("is found in PATH and run with the options of its version (a stand-in)", function()
    local path, csv = game_and_log()
    for name, quiet in pairs {
      ["PresentMon-1.10.0-x64"] = "-no_top",
      ["PresentMon-2.3.1-x64"] = "--no_console_stats",
    } do
      local folder = require("benchlab.core.os").resolve(scratch.folder())
      local flags = { ('-DQUIET="%s"'):format(quiet), ('-DLOG="%s"'):format(csv) }
      local stand_in = platform.build("tests/spec/trace/logs/presentmon.c", table.unpack(flags))
      assert(os.rename(stand_in, folder .. "/" .. name .. platform.EXE))
      local report = cli.json { "trace", "analyze", path, env = { PATH = folder } }
      assert.equal(21, report.presentmon[1].frames)
      local beside =
        { "trace", "analyze", path, "--presentmon", name .. platform.EXE, cwd = folder }
      assert.equal(21, cli.json(beside).presentmon[1].frames)
    end
  end)

  it("is the newest program of its folder, and never an installer", function()
    for newest, others in pairs {
      ["PresentMon-1.10.0-x64.exe"] = { "PresentMon-1.9.2-x64.exe", "PresentMon64-1.5.2.exe" },
      ["PresentMon-2.3.1-x64.exe"] = { "PresentMon-2.3.1-x86.exe", "PresentMon-2.4.0.msi" },
    } do
      local folder = require("benchlab.core.os").resolve(
        scratch.folder { [newest] = "", [others[1]] = "", [others[2]] = "" }
      )
      local words = { "trace", "record", "--dry-run", "--force", "--presentmon" }
      words.env = { PATH = folder, PRESENTMON = false }
      assert.matches(newest, cli.ok(words), 1, true)
    end
  end)

  it(
    "fails the run, but not the rest of the report, when the one that was named does not work",
    function()
      local result = cli.run {
        "trace",
        "analyze",
        traces.demo(),
        "--presentmon",
        scratch.file "PresentMon-2.0.0-x64",
      }
      assert.equal(2, result.status)
      assert.matches("PresentMon: ", result.err)
      assert.matches("shader_compile", result.out)
    end
  )
end)

describe("the rows of a frame log", function()
  it("are left out without a process id, on however many swap chains", function()
    local rows = "a,,0x1,0,1,5,1\na,,0x2,0,2,5,1\nb,1,0x1,0,3,5,1\n"
    local streams = frames(HEADER .. "\n" .. rows).frames
    assert.same({ 1, "b" }, { #streams, streams[1].process })
  end)

  it("are stutters only above twice the median", function()
    assert.equal(1, frames(presentmon_log { 5, 5, 5, 10, 10.001 }).frames[1].stutters)
  end)

  it("have no thousands after a leading zero", function()
    assert.equal(
      0.25e6 + 5e6 + 1250e6,
      frames("FrameTime;a\n0,250\n2.5\n2.5\n1,250\n").frames[1].length_ns
    )
  end)
end)
