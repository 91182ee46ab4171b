-- Whole recordings, in the Windows build, against stand-ins for the tools and for ETW.

local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local recorder = require "benchlab.core.recorder"
local scratch = require "tests.support.scratch"
local system = require "benchlab.core.os"
local traces = require "tests.support.traces"

if not platform.WINDOWS then return end

-- Ctrl-C is simulated: it counts as pressed once the log has the words in STAND_IN_STOP.
local DRIVER = [[
local core, state = require "benchlab.core.recorder", os.getenv "STAND_IN"
require("benchlab.trace.record.graphics").library = os.getenv "STAND_IN_ETW"
function core.is_elevated() return not os.getenv "STAND_IN_USER" end
function core.stop_requested()
  local words, log = os.getenv "STAND_IN_STOP", require("benchlab.system.files").read(state .. "/log")
  return words and (log or ""):find(words, 1, true) ~= nil
end
os.exit(require("benchlab.cli").main { "trace", ... })
]]

local FRAMES = "Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents\n"
  .. ("live.exe,7,0x1,1,10\n"):rep(5)

local tools, state, captures

local function listing(folder, pattern)
  local names = {}
  if not lfs.attributes(folder) then return "" end
  for name in lfs.dir(folder) do
    names[#names + 1] = name:match(pattern or "^[^.].*")
  end
  table.sort(names)
  return table.concat(names, " ")
end

local function sessions()
  return listing(state, "^session%-(.*)")
end

local function captured()
  return listing(captures .. "/s")
end

local function log()
  local text = files.read(state .. "/log") or ""
  return (text:gsub((captures .. "\\s\\"):gsub("%p", "%%%0"), ""))
end

-- The first two words of each call, with the enabling of providers as one.
local function calls()
  local short =
    log():gsub("(%S+ %S+)[^\n]*", "%1"):gsub("enable %S+\n", ""):gsub("state %S+", "enable")
  return (short:gsub("\n$", ""):gsub("\n", "; "))
end

local function trace(env, ...)
  env.STAND_IN, env.BENCHLAB_WPT = state, env.BENCHLAB_WPT or tools
  env.STAND_IN_ETW = platform.build("tests/windows/stand_in_etw.c", "-shared")
  env.BENCHLAB_SYMBOL_SERVER = env.BENCHLAB_SYMBOL_SERVER or "none"
  local input = env.input
  env.input = nil
  return cli.run { "lua", tools .. "/driver.lua", env = env, input = input, ... }
end

local function record(env, ...)
  return trace(env, "record", "--out-dir", captures, "--session=s", ...)
end

local function await_call(pattern)
  for _ = 1, 3000 do
    if log():find(pattern) then break end
    recorder.pause(10)
  end
  return log():match(pattern)
end

describe("recording on Windows", function()
  local game, graphics

  setup(function()
    local program = files.read(platform.build("tests/windows/stand_in.c", "-municode"))
    tools = system.resolve(scratch.folder {
      ["xperf.exe"] = program,
      ["wpa.exe"] = program,
      ["PresentMon-1.10.0-x64.exe"] = program,
      ["PresentMon-2.3.0-x64.exe"] = program,
      ["driver.lua"] = DRIVER,
    })
    game, graphics = files.read(traces.demo()), files.read(traces.file(function() end))
  end)

  before_each(function()
    state = system.resolve(scratch.folder {
      ["kernel.etl"] = game,
      ["merged.etl"] = game,
      ["graphics.etl"] = graphics,
      ["frames.csv"] = FRAMES,
    })
    captures = state .. "\\mes tracés"
  end)

  it("captures a game in one command, and leaves its folder of reports", function()
    local env = { PRESENTMON = tools .. "\\PresentMon-2.3.0-x64.exe" }
    local result =
      record(env, "--preset=game", "--process=demo-game.exe", "--delay=0.01", "--timed=0.01")
    assert.equal(0, result.status, result.err)
    assert.equal(
      [[
xperf -loggers
start benchlab-graphics graphics.etl clock=1 mode=1 buffers=1024x64-256
enable ca11c036-0102-..c9 level=0 keywords=8000000000000002 42 43 55 56
enable 783aca0a-790e-..b9 level=0 keywords=8000000000000002 1 2
enable 802ec45a-1e99-..9d level=4 keywords=8000841 IDS
enable 9e9bba3c-2e38-..64 level=5 keywords=8000000000000081 15 64 69 70 101 196
enable 8c416c79-d49b-..4c level=4 keywords=8000000400001000 201 301
enable 22fb2cd6-0e7b-..16 level=4 keywords=8000000000000010 1 2 15
state 802ec45a-1e99-..9d level=4 keywords=841 29 32
xperf -on FLAGS -stackwalk Profile+CSwitch+ReadyThread -f kernel.etl -BufferSize 1024 -MinBuffers 128 -MaxBuffers 512
stop benchlab-graphics
xperf -d kernel-merged.etl
xperf -merge kernel-merged.etl graphics.etl trace.etl
PresentMon-2.3.0-x64 --etl_file trace.etl --output_file presentmon.csv --no_console_stats
]],
      (log():gsub("17 27 [%d ]* 175 177 178 180 184 [%d ]*", "IDS"):gsub("PROC_THREAD%S+", "FLAGS"))
    )
    assert.equal("presentmon.csv report.html report.json report.txt trace.etl", captured())
    assert.equal("", sessions())
    local report = json.decode(files.read(captures .. "/s/report.json"), "report.json")
    assert.equal("demo-game.exe", report.overview.focus.name)
    assert.equal(5, #report.explain)
    assert.equal(files.read(captures .. "/s/report.txt"), result.out)
  end)

  it("gives the DPC report by default, until Enter", function()
    local result = record({ input = "\n" }, "--process=absent.exe")
    assert.equal("xperf -loggers; xperf -on; xperf -d", calls())
    assert.equal("report.html report.json report.txt trace.etl", captured())
    assert.matches("^DPCs and ISRs", result.out)
    assert.not_matches("Processes", result.out)
    assert.matches("unknown process 'absent.exe'", result.err)
    assert.equal(0, result.status)
  end)

  for version, expected in pairs {
    ["1.10.0"] = "-output_file presentmon.csv -no_top -session_name benchlab-presentmon"
      .. " -stop_existing_session -process_name live.exe|-terminate_existing",
    ["2.3.0"] = "--output_file presentmon.csv --no_console_stats --session_name benchlab-presentmon"
      .. " --stop_existing_session --process_name live.exe|--terminate_existing_session",
  } do
    it(("runs PresentMon %s live, and adds its table"):format(version), function()
      local program = ("%s\\PresentMon-%s-x64.exe"):format(tools, version)
      local env = { STAND_IN_STOP = "stop_existing_session" }
      local result = record(env, "--presentmon", program, "--process=live.exe")
      assert.equal(expected, table.concat({ log():match "x64 ([^\n]*).*x64 %S+ %S+ (%S+)" }, "|"))
      assert.matches("DPCs and ISRs.*by PresentMon.*live.exe", result.out)
      assert.equal("", sessions())
    end)
  end

  local GAME = { "xperf -loggers", "start benchlab-graphics", "enable", "xperf -on" }
  local STARTED, STOP = table.concat(GAME, "; "), "; stop benchlab-graphics"
  for _, case in ipairs {
    { "start", table.concat(GAME, "; ", 1, 2), "", "too many sessions" },
    { "state", table.concat(GAME, "; ", 1, 3) .. STOP, "graphics.etl", "cannot enable DxgKrnl" },
    { "xperf -on", STARTED .. STOP, "graphics.etl", "could not start.*Access is denied" },
    {
      "xperf -on",
      STARTED .. "; xperf -stop" .. STOP,
      "graphics.etl kernel.etl",
      "start",
      late = true,
    },
    {
      "xperf -d",
      STARTED .. STOP .. "; xperf -d; xperf -stop",
      "graphics.etl kernel.etl",
      "merge",
    },
    {
      "xperf -merge",
      STARTED .. STOP .. "; xperf -d; xperf -merge",
      "graphics.etl kernel-merged.etl",
      "could not merge",
    },
  } do
    local step, expected, kept, words = table.unpack(case)
    it(
      ("cleans up, and keeps its data, when %s fails%s"):format(step, case.late and " late" or ""),
      function()
        local env = { [case.late and "STAND_IN_FAIL_LATE" or "STAND_IN_FAIL"] = step }
        local result = record(env, "--preset=game", "--timed=0.01")
        assert.same({ 2, expected, kept, "" }, { result.status, calls(), captured(), sessions() })
        assert.matches(words, result.err:match "benchlab: .*")
        assert.equal(kept ~= "", result.err:find "is kept in" ~= nil)
      end
    )
  end

  it("stops the kernel logger though the graphics session will not stop", function()
    local result = record({ STAND_IN_FAIL = "stop" }, "--preset=game", "--timed=0.01")
    assert.same({ 2, "benchlab-graphics" }, { result.status, sessions() })
    assert.matches("cannot stop the session benchlab%-graphics", result.err)
    assert.equal("Stopped: benchlab-graphics. What they recorded is kept.\n", trace({}, "stop").out)
    assert.equal("Nothing was running.\n", trace({}, "stop").out)
  end)

  it("keeps the parts of a merge that complained, and reports though PresentMon fails", function()
    local env = { STAND_IN_FAIL_LATE = "xperf -merge", STAND_IN_FAIL = "PresentMon" }
    local result = record(
      env,
      "--preset=game",
      "--timed=0.01",
      "--presentmon",
      tools .. "/PresentMon-2.3.0-x64.exe"
    )
    assert.equal(
      "graphics.etl kernel-merged.etl report.html report.json report.txt trace.etl",
      captured()
    )
    assert.matches("events were lost.*may not be whole.*PresentMon: ", result.err)
    assert.equal(0, result.status)
  end)

  it("ends cleanly at Ctrl-C, and records nothing if that comes in the delay", function()
    local result = record({ STAND_IN_STOP = "-loggers" }, "--delay=600")
    assert.same({ 2, "xperf -loggers", "" }, { result.status, calls(), listing(captures) })
    result = record({ STAND_IN_STOP = "enable" }, "--preset=game", "--timed=600")
    assert.same({ 0, "" }, { result.status, sessions() })
    assert.matches("trace.etl", captured())
  end)

  it("leaves another tool's kernel logger alone, unless forced", function()
    output.save(state .. "/session-NT Kernel Logger", "")
    for _, env in ipairs { {}, { STAND_IN_HIDDEN = "1" } } do
      assert.matches("another tool.*%-%-force", record(env, "--timed=0.01").err)
      assert.same({ "NT Kernel Logger", "" }, { sessions(), listing(captures) })
    end
    local check = trace({}, "check")
    assert.equal(2, check.status)
    assert.matches("problem +kernel logger +another tool", check.out)
    os.remove(state .. "/log")
    output.save(state .. "/session-benchlab-graphics", "")
    assert.equal(0, record({}, "--timed=0.01", "--force", "--graphics").status)
    assert.matches(
      "^xperf %-loggers; xperf %-stop; start %S+; stop %S+; start %S+; enable",
      calls()
    )
  end)

  it("says what to do without xperf or elevation", function()
    local absent = record { BENCHLAB_WPT = state }
    assert.matches("xperf.exe was not found: install the Windows Performance Toolkit", absent.err)
    assert.matches("Run as administrator", record { STAND_IN_USER = "1" }.err)
    assert.same({ 2, "", "" }, { absent.status, calls(), listing(captures) })
    local check = trace({}, "check")
    assert.equal(0, check.status)
    assert.matches(
      "ok +xperf.*ok +WPA.*note +PresentMon.*elevated.*logger +free.*disk.* free for",
      check.out
    )
  end)

  it("merges into a new file only", function()
    local a, b, out = state .. "\\kernel.etl", state .. "\\graphics.etl", state .. "\\both.etl"
    assert.equal(0, trace({}, "merge", a, b, "-o", out).status)
    assert.equal(("xperf -merge %s %s %s\n"):format(a, b, out), log())
    assert.matches("is there already", trace({}, "merge", a, b, "-o", b).err)
    assert.equal(graphics, files.read(b))
  end)

  it("opens WPA, with a symbol path unless the user has one", function()
    local env = { BENCHLAB_SYMBOL_SERVER = "http://127.0.0.1:1" }
    trace(env, "open", state .. "/kernel.etl", "--symbols")
    assert.matches(
      "^srv%*.*\\benchlab\\symbols%*http://127.0.0.1:1$",
      await_call "wpa %-i %S+kernel.etl (.*)\n"
    )
    record({ _NT_SYMBOL_PATH = "mine" }, "--timed=0.01", "--open-wpa", "--symbols")
    assert.equal("mine", await_call "wpa %-i trace.etl (.*)\n")
  end)
end)
