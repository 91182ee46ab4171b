-- trace watch, for real. Nothing here depends on how busy the machine is.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local programs = require "tests.support.programs"
local recording = require "tests.support.recording"
local scratch = require "tests.support.scratch"

local it_with, succeeded = recording.it, recording.succeeded

local function watch(arguments)
  arguments.command = "watch"
  return recording.run(arguments)
end

local function trigger(source)
  return "--trigger=" .. scratch.folder { ["t.lua"] = source } .. "/t.lua"
end

local function play(...)
  return "--", programs.GAME, scratch.folder() .. "/data", "1", ...
end

-- A script of the shell that is the game. It has the run's folder as $0, and the real game as $1.
local function watch_script(script, ...)
  local place = scratch.folder()
  local arguments = { place = place, ... }
  table.move(
    { "--", "sh", "-c", script, place .. "/traces/one", programs.GAME },
    1,
    6,
    #arguments + 1,
    arguments
  )
  return watch(arguments)
end

local ALWAYS, NEVER = "return function() return true end", "return function() end"

describe("trace watch", function()
  it_with(
    "perf tracepoints",
    "logs every frame, and explains the hitches from its clips",
    function()
      local outcome <close> = watch { trigger(ALWAYS), play("spin", "sleep", "mutex", "reads") }
      local run = assert(bl.open(succeeded(outcome).folder))
      local stalls, presents = programs.read_log(outcome.out, run)
      assert.same({ presents, presents - 1 }, { #run.presents, outcome.report.frames[1].frames })
      assert.matches("clip%-0001: [^\n]* at [%d.]+ s, typically [^\n]*: %l", outcome.err)

      local report = cli.json { "trace", "analyze", outcome.folder, "--explain=1000" }
      local explained = 0
      for _, stall in ipairs(stalls) do
        local frame = run.frames:where("ts <= $ts and ts + dur >= $ts + $dur", stall)[1]
        for _, entry in ipairs(report.explain) do
          if entry.ts_ns == frame.ts then
            assert.equal(frame.dur, entry.dur_ns)
            assert.is_true(entry.running_ns > 0)
            explained = explained + 1
          end
        end
      end
      assert.is_true(explained > 0)

      local clip = outcome.folder .. "/clip-0001"
      local samples = assert(bl.open(clip)).samples
      local switches = assert(bl.open(clip)).cswitch:where "old.process.name == 'game'"
      assert.is_true(#switches:where "reason == 'disk'" > 0)
      assert.is_true(#samples:where "symbol == 'game!compute_until'" > 0)
      assert.matches(
        "compute_until",
        assert(process.output { "perf", "report", "--stdio", "-i", clip .. "/perf.data" })
      )
    end
  )

  it_with(
    "tracepoints",
    "saves a freeze, with the call that waited, and passes on a signal",
    function()
      local freeze = [["$1" "$0/../data" 1 hang & game=$!
      trap 'kill -9 $game; exit 7' TERM
      until [ -e "$0/clip-0001" ]; do sleep 0.1; done; sleep 2; (kill $PPID) & wait $game]]
      local outcome <close> = watch_script(
        freeze,
        trigger "return function(frame) return frame.open and frame.dur > 5e8 end"
      )
      assert.equal(7, outcome.status, outcome.err)
      local freezes = outcome.report.explain[1]
      assert.is_true(
        outcome.report.hitches[1].longest_ns - outcome.report.hitches[1].lost_ns
          == freezes.typical_ns
      )
      assert.same({ true, "sleep" }, { freezes.open, freezes.cause })
      assert.same({ "game!hang", "game!hang" }, { freezes.wait_sites[1].symbol, freezes.stack[1] })
    end
  )

  it_with(
    "events",
    "keeps the game's output and status, and writes little without a hitch",
    function()
      local outcome <close> =
        watch_script('"$1" "$0/../data" 0 >/dev/null; echo out; exit 3', trigger(NEVER))
      assert.same({ 3, "out\n", 0 }, { outcome.status, outcome.out, outcome.report.overview.clips })
      assert.equal(19, outcome.report.frames[1].frames)
      assert.is_true(lfs.attributes(outcome.folder .. "/frames.log", "size") < 1000)
      assert.is_nil(lfs.attributes(outcome.folder .. "/kallsyms"))
    end
  )

  it_with("events", "says that no clip holds a hitch that the trigger passed over", function()
    local outcome <close> = watch { trigger(NEVER), play("sleep", "sleep", "sleep") }
    local first = succeeded(outcome).report.explain[1]
    assert.same({ "unexplained", "no clip holds this frame" }, { first.cause, first.says })
  end)

  it_with("events", "saves a clip on SIGUSR1, and says so when it must drop one", function()
    local ask = 'kill -USR1 $PPID; until [ -e "$0/clip-0001" ]; do sleep 0.05; done'
    local outcome <close> = watch_script(ask, "--disk-limit=0")
    assert.matches("Dropped clip%-0001 to keep within %-%-disk%-limit", succeeded(outcome).err)
    assert.matches("clip%-0001 is saved; it holds no whole frame", outcome.err)
    assert.same({ 0, 1 }, { outcome.report.overview.clips, outcome.report.overview.dropped_clips })
    assert.is_nil(lfs.attributes(outcome.folder .. "/clip-0001"))
  end)

  it_with(
    "events",
    "lets the game go on when a trigger fails, or a clip cannot be written",
    function()
      do
        local outcome <close> = watch { trigger "return function() error 'oops' end", play "spin" }
        assert.matches("oops; no more clips are saved", succeeded(outcome).err)
        assert.equal(outcome.out:match "presents (%d+)" - 1, outcome.report.frames[1].frames)
      end
      local outcome <close> =
        watch_script('touch "$0/clip-0001"; "$1" "$0/../data" 1 spin', trigger(ALWAYS))
      assert.matches("clip%-0001[^\n]*; no more clips are saved", succeeded(outcome).err)
      assert.equal(outcome.out:match "presents (%d+)" - 1, outcome.report.frames[1].frames)
    end
  )

  it_with("root tracepoints unshare", "lets the game go on when the disk is full", function()
    local place = scratch.folder()
    local mount = 'mkdir "$0" && mount -t tmpfs -o size=64k none "$0" && exec "$@"'
    local outcome <close> = watch {
      place = place,
      wrapper = { "unshare", "--mount", "sh", "-c", mount, place .. "/traces" },
      trigger(ALWAYS),
      play("spin", "spin", "spin"),
    }
    assert.matches("No space left on device; no more clips are saved", succeeded(outcome).err)
    assert.matches("presents 83", outcome.out)
  end)

  it_with("tracepoints", "takes a running thread's cycles for frames", function()
    local game <close> = assert(
      process.start { stdout = false, programs.GAME, scratch.folder() .. "/data", "9999", "spin" }
    )
    local pid = tostring(game:id())
    local kill = [[local count = 0
      return function(frame)
        count = count + 1
        if count == 150 then os.execute("kill " .. frame.pid) end
        return true
      end]]
    assert.matches(
      "'audio' names 0 threads of process %d+; give %-%-thread one of these",
      watch({ "--pid=" .. pid, "--thread=audio" }).err
    )
    local outcome <close> = watch { "--pid=" .. pid, "--thread=" .. pid, trigger(kill) }
    local report = succeeded(outcome).report
    assert.is_true(report.frames[1].frames > 50)
    assert.is_number(report.explain[1].running_ns)
  end)

  it_with(
    "tracepoints",
    "leaves a clip that opens when it is killed, and the game lives",
    function()
      local kill = [[kill -USR1 $PPID; until [ -e "$0/clip-0001/symbols.json" ]; do sleep 0.05; done
      kill -9 $PPID; rm -r "${BENCHLAB_PRESENTS%/*}"; touch "$0/alive"]]
      local outcome <close> = watch_script(kill)
      assert.equal(137, outcome.status)
      assert(process.run {
        timeout_ns = 30e9,
        "sh",
        "-c",
        'until [ -e "$0/alive" ]; do sleep 0.05; done',
        outcome.folder,
      })
      assert.is_not_nil(files.read(outcome.folder .. "/alive"))
      assert.equal(1, cli.json({ "trace", "analyze", outcome.folder }).overview.clips)
      assert.is_true(#assert(bl.open(outcome.folder .. "/clip-0001")).cswitch > 0)
    end
  )

  it_with("root events setpriv", "records the game's own threads without privileges", function()
    local place = recording.open_place()
    local outcome <close> = watch {
      place = place,
      wrapper = recording.AS_OTHER_USER,
      benchlab = place .. "/benchlab",
      "--",
      table.unpack { place .. "/game", place .. "/data", "1", "spin", "spin", "spin" },
    }
    assert.is_true(succeeded(outcome).report.overview.clips > 0)
    assert.is_number(outcome.report.explain[1].running_ns)
  end)

  it("does not end a long clip within a hitch", function()
    local MS = 1000000
    local clips = require "benchlab.trace.watch.clips" { writer = {} }
    clips.current = { from = 0, to = 10300 * MS, worst = 0 }
    clips:want(10200 * MS, 1000 * MS, 990 * MS)
    assert.same({ 11220 * MS }, { clips.current.to, clips.next })
    clips:want(11300 * MS, 50 * MS, 40 * MS)
    assert.same({ 11220 * MS, 11750 * MS }, { clips.current.to, clips.next.to })
  end)

  platform.linux_it("it is Linux's", "says what is wrong with a request", function()
    assert.matches("either %-%- COMMAND or %-%-pid", cli.refusal { "trace", "watch" })
    assert.matches(
      "must return a function",
      cli.refusal { "trace", "watch", trigger "return 1", "--", "true" }
    )
    assert.matches(
      "cannot watch process 4194305",
      cli.refusal { "trace", "watch", "--pid=4194305" }
    )
  end)
end)
