-- Logs with values that cannot be true, or that lack a column; Fraps's; and long ones.

local cli = require "tests.support.cli"
local data = require "tests.support.data"
local log = require "benchlab.trace.logs"
local scratch = require "tests.support.scratch"
local summary = require "benchlab.trace.frames.summary"

local MS = 1000000

-- By column: a count's milliseconds, and whether it is read as a frame starts.
local CLOCKS = {
  TimeInMs = { 1 },
  TimeInSeconds = { 1000 },
  TimeInQPC = { 1e-4 },
  elapsed = { 1e-6 },
  CPUStartTime = { 1, true },
  CPUStartQPC = { 1 / 3579.545, true },
}

-- 100 frames of 10 ms. `real` changes frames, and the clock with them; `cells` only what is written.
local function text_of(how)
  local name = how.clock or "TimeInMs"
  local unit, marks_start = table.unpack(CLOCKS[name])
  local lines, now = { name .. ",FrameTime,MsBetweenDisplayChange,MsAnimationError,GPUBusy" }, 0
  for i = 1, 100 do
    local time = (how.real or {})[i] or 10
    local cells = { ("%.4f"):format((marks_start and now or now + time) / unit), time, time, -1, 4 }
    for column, value in pairs((how.cells or {})[i] or {}) do
      cells[column] = value
    end
    lines[i + 1], now = table.concat(cells, ","), now + time
  end
  return table.concat(lines, "\n") .. "\n"
end

local function read(text, name)
  local found = log.read(scratch.file(name or "log.csv", text))
  return found.streams[1], table.concat(found.warnings, "\n")
end

local function totals(stream)
  return { stream.frames:value "count(), sum(dur)" }
end

local function metric(stream, number, aggregates)
  return { stream.frames:select("x = " .. stream.metrics[number].column):value(aggregates) }
end

describe("a frame time that cannot be true", function()
  it("is left out and named, whichever clock the log has", function()
    for clock in pairs(CLOCKS) do
      for _, value in ipairs { "-10", "1844674407370955", "18446744073709.55", "4294967.295", "300" } do
        local stream, warning = read(text_of { clock = clock, cells = { [40] = { [2] = value } } })
        assert.same({ 99, 990 * MS }, totals(stream), clock .. " " .. value)
        assert.matches("^[^\n]*log.csv:41: FrameTime is [^\n]* this row is left out$", warning)
      end
    end
  end)

  it("is told from a long frame that the clock confirms, wherever that is", function()
    for clock in pairs(CLOCKS) do
      for _, row in ipairs { 1, 2, 50, 100 } do
        local stream, warning = read(text_of { clock = clock, real = { [row] = 7200000 } })
        assert.same({ { 100, 7200990 * MS }, "" }, { totals(stream), warning }, clock .. row)
      end
    end
  end)

  it("is judged in the first row by the whole clock, which may have started late", function()
    assert.same({ 100, 1490 * MS }, totals(read(text_of { cells = { { [2] = 500 } } })))
    local stream, warning = read(text_of { clock = "elapsed", cells = { { [2] = 60000 } } })
    assert.same({ 99, 990 * MS }, totals(stream))
    assert.matches("log.csv:2: FrameTime is 60000, longer than the log's own clock", warning)
  end)

  it("is only a wrapped or negative one when the log has no clock", function()
    local stream, warning = read "FrameTime\n10\n3600000\n4294967295\n-1\n0\n"
    assert.same({ 2, 3600010 * MS }, totals(stream))
    assert.matches(
      "csv:5: FrameTime is %-1, below 0.*csv:4: FrameTime is 4294967295, longer",
      warning
    )
    stream, warning = read "CPUBusy,CPUWait\n8,2\n12,-2\n"
    assert.same({ 1, 10 * MS }, totals(stream))
    assert.matches("csv:3: CPUWait is %-2", warning)
  end)

  it("is not suspected by a clock that is coarse, stands still or holds milliseconds", function()
    for _, reading in ipairs {
      function(now)
        return now // 1000
      end,
      function()
        return 0
      end,
      function(now)
        return 5e8 + now
      end,
    } do
      local lines, now = { "TimeInSeconds,MsBetweenPresents" }, 0
      for i = 1, 500 do
        now = now + (i == 250 and 400 or 10)
        lines[i + 1] = ("%.0f,%d"):format(reading(now), i == 250 and 400 or 10)
      end
      local stream, warning = read(table.concat(lines, "\n"))
      assert.same({ { 500, 5390 * MS }, "" }, { totals(stream), warning })
    end
  end)

  it("is not suspected beside generated frames, which repeat the clock", function()
    local lines, now = { "FrameType,CPUStartTime,FrameTime" }, 0
    for i = 1, 50 do
      local time = i == 20 and 900 or 10
      lines[i + 1] = ("AMD AFMF,%d,0\nApplication,%d,%d\nAMD AFMF,%d,0"):format(now, now, time, now)
      now = now + time
    end
    local stream, warning = read(table.concat(lines, "\n"))
    assert.same({ 50, 1390 * MS }, totals(stream))
    assert.matches("^[^\n]*100 frames generated[^\n]*$", warning)
  end)

  it("shares a warning with its like", function()
    local cells = {}
    for i = 11, 22 do
      cells[i] = { [2] = -5 }
    end
    assert.matches(
      "csv:12: .*; likewise lines 13, .*, 21 and 2 more$",
      select(2, read(text_of { cells = cells }))
    )
  end)

  it("is named by run and frame in JSON", function()
    local stream, warning = read '{"Runs":[{"CaptureData":{"MsBetweenPresents":[10,2e15,10]}}]}'
    assert.same({ 2, 20 * MS }, totals(stream))
    assert.matches("run 1, frame 2: MsBetweenPresents is 2e%+0?15", warning)
  end)
end)

describe("another time that cannot be true", function()
  it("is left out alone, and its frame stays", function()
    for _, value in ipairs { "-3", "5120044710358211", "4294967.295", "60000" } do
      local stream, warning = read(text_of { cells = { [7] = { [3] = value, [5] = value } } })
      assert.same({ 100, 1000 * MS }, totals(stream))
      assert.same({ 99, 10 * MS }, metric(stream, 3, "count(x), max(x)"))
      assert.same(
        { 99, 4 },
        { stream.frames:select("x = " .. stream.gpu_busy):value "count(x), mean(x)" }
      )
      assert.matches("csv:8: MsBetweenDisplayChange is .*csv:8: GPUBusy is", warning)
    end
  end)

  it("can be negative if it is a difference", function()
    local stream, warning = read(text_of { cells = { [7] = { [4] = "-1844674407370955" } } })
    assert.same({ 99, -MS }, metric(stream, 4, "count(x), min(x)"))
    assert.matches("^[^\n]*csv:8: MsAnimationError is[^\n]*$", warning)
  end)

  it("can be the clock's own, and then moves no frame", function()
    for _, value in ipairs { "1844674407370955", "4294967", "-5000" } do
      local stream, warning = read(text_of { cells = { [30] = { value } } })
      assert.same({ 100, 0, 990 * MS }, { stream.frames:value "count(), min(ts), max(ts)" })
      assert.matches("^[^\n]*csv:31: TimeInMs is [^\n]*out of step[^\n]*$", warning)
    end
  end)
end)

describe("the number of dropped frames", function()
  it("is unknown when a display column has no value throughout", function()
    for name, cell in pairs { MsUntilDisplayed = "NA", DisplayedTime = "0", Dropped = "" } do
      local path = scratch.file("log.csv", "FrameTime," .. name .. ("\n10," .. cell):rep(3))
      local out, err = cli.ok { "trace", "frames", path, "--json=-" }
      assert.matches('"dropped": ?null', out)
      assert.matches(name .. " has no value throughout.*dropped is unknown", err)
    end
  end)

  it("is told for each stream, and by any column that has values", function()
    local rows = ("game,10,NA,NA\n"):rep(20) .. ("dwm.exe,10,NA,3\n"):rep(5) .. "dwm.exe,10,NA,NA\n"
    local header = "Application,FrameTime,DisplayedTime,MsUntilDisplayed\n"
    local found = log.read(scratch.file("log.csv", header .. rows .. "splash,10,NA,NA\n"))
    local streams = found.streams
    assert.same({ nil, 1, 1 }, { streams[1].dropped, streams[2].dropped, streams[3].dropped })
    assert.equal(1, #found.warnings)
  end)
end)

describe("a Fraps log", function()
  local FRAPS = "Frame, Time (ms)\r\n    1,     0.000\r\n    2,    10.001\r\n    3,    30.003\r\n"

  it("has a frame between each two rows, and its program in its name", function()
    local stream, warning = read(FRAPS, "My Game 2013-05-06 20-15-01-42 frametimes.csv")
    assert.same({ { 0, 10001000 }, { 10001000, 20002000 } }, { stream.frames:values "ts, dur" })
    assert.same({ "My Game", 1, "" }, { stream.process, #stream.metrics, warning })
    assert.is_nil(stream.dropped)
  end)

  it("loses both frames beside a reading that jumps, and one where the clock restarts", function()
    local stream, warning = read(FRAPS .. "4,99999\n5,50.003\n6,60.003\n7,0\n8,10\n")
    assert.same({ 4, 50003000 }, totals(stream))
    assert.matches("csv:5: Time %(ms%) is 99999.*csv:8: the step of Time %(ms%) is %-60", warning)
  end)

  it("is asked for when one of the files beside it is given", function()
    for _, text in ipairs { "FPS\n60\n61\n", "Frames, Time (ms), Min, Max, Avg\n9, 99, 1, 3, 2\n" } do
      local path = scratch.file("x.csv", text)
      assert.matches("give the frametimes.csv", cli.refusal { "trace", "frames", path })
    end
  end)
end)

describe("a log that is read in many pieces", function()
  it("is the same in any encoding and with any line ends", function()
    local name, lines = "G\u{A0A}\u{1280A}.exe", { "Application,TimeInMs,MsBetweenPresents" }
    for i = 1, 20000 do
      lines[i + 1] = ("%s,%d,%s"):format(name, 10 * i, i == 19000 and -1 or 10)
    end
    local function utf16(order)
      local text = table.concat(lines, "\r\n")
      return ("\u{FEFF}" .. text):gsub(utf8.charpattern, function(letter)
        if #letter == 4 then return (order .. "I2I2"):pack(0xD80A, 0xDC0A) end
        return (order .. "I2"):pack(utf8.codepoint(letter))
      end)
    end
    for _, text in ipairs {
      table.concat(lines, "\n"),
      table.concat(lines, "\r"),
      table.concat(lines, "\r\r\n"),
      "\u{FEFF}" .. table.concat(lines, "\r\n"),
      (utf16 "<"),
      (utf16 ">"),
    } do
      local stream, warning = read(text)
      assert.same({ name, { 19999, 199990 * MS } }, { stream.process, totals(stream) })
      assert.matches("^[^\n]*csv:19001: [^\n]*$", warning)
    end
  end)
end)

describe("a row that is broken over two lines", function()
  it("is not lost in silence", function()
    local text =
      'Application,ProcessID,PresentMode,MsBetweenPresents\ng,1,a,9\ng,1,"a\nb",9\ng,1,a,9\n'
    local found = log.read(require("tests.support.scratch").file("log.csv", text))
    assert.matches(":3: this line ends before its frame time.*2 such lines", found.warnings[1])
  end)
end)

describe("the worked cases", function()
  for name, expected in pairs {
    ["wrapped-frame-time.csv"] = ":12: MsBetweenPresents .* this row is left out$",
    ["wrapped-display-time.csv"] = ":12: MsBetweenDisplayChange .* is left out$",
    ["never-displayed.csv"] = "^no frame .* dropped is unknown$",
    ["mangohud-first-row.csv"] = ":4: frametime .* longer than the log's own clock",
    ["fraps frametimes.csv"] = "^$",
    ["packed.csv.gz"] = "^$",
    ["packed.zip"] = "^$",
  } do
    data.it("include " .. name, "../cases/frames/" .. name, function(path)
      local found = log.read(path)
      local figures = summary.figures(found.streams[1], 2)
      assert.equal(400, figures.frames)
      assert.near(67.92, figures.avg_fps, 0.005)
      assert.matches(expected, table.concat(found.warnings, "\n"))
    end)
  end
end)
