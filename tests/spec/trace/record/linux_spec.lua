-- Recording for real. A recording of the whole machine is asked only about the test's own
-- processes, and is deleted as soon as it is read. Nothing here depends on how busy the machine is.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local core = require "benchlab.core.recorder"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local needs = require "tests.support.needs"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local programs = require "tests.support.programs"
local scratch = require "tests.support.scratch"

local OTHER_USER = "54321" -- a user with no account, and so no processes but the test's

local access = not platform.WINDOWS and require("benchlab.trace.record.perf").access() or false

-- What a test may ask of the kernel, and why it cannot have that here.
local DENIED = {
  root = not core.is_elevated() and "it needs root",
  tracepoints = access
    and not next(access.tracepoints)
    and "this user may not record the kernel's tracepoints",
  events = access and access.reach == "nothing" and "perf may record nothing here",
}

-- Declares a test that needs perf, and other programs or any of the above.
local function it_with(wanted, name, test)
  local tools, obstacle = "perf", nil
  for need in wanted:gmatch "%S+" do
    obstacle = obstacle or DENIED[need]
    if DENIED[need] == nil then tools = tools .. " " .. need end
  end
  needs.linux_it(tools, name, test, obstacle)
end

-- Runs `trace record`, behind a `wrapper` if there is one. Closing the outcome deletes the capture.
local function record(arguments)
  local place = arguments.place or scratch.folder()
  local env =
    { XDG_CONFIG_HOME = place, XDG_CACHE_HOME = place, SUDO_UID = false, SUDO_GID = false }
  for name, value in pairs(arguments.env or {}) do
    env[name] = value
  end
  local program = { env = env, timeout_ns = 120e9, table.unpack(arguments.wrapper or {}) }
  local own =
    { arguments.benchlab or cli.path, "trace", "record", "--out-dir=" .. place .. "/traces" }
  for _, words in ipairs { own, { "--session=one" }, arguments } do
    table.move(words, 1, #words, #program + 1, program)
  end
  local outcome = assert(process.run(program))
  outcome.folder = place .. "/traces/one"
  outcome.report = json.decode(files.read(outcome.folder .. "/report.json") or "{}", "the report")
  return setmetatable(outcome, {
    __close = function()
      files.remove(place .. "/traces")
    end,
  })
end

local function succeeded(outcome)
  assert.equal(0, outcome.status, outcome.err)
  return outcome
end

-- A folder that another user can enter and write to, with copies of the programs.
local function open_place()
  local place = scratch.folder()
  assert(process.output { "cp", cli.path, programs.GAME, programs.DRIVER, place })
  assert(process.output { "chmod", "a+x", (files.split(place)) })
  assert(process.output { "chmod", "-R", "a+rwX", place })
  return place
end

describe("a recording of the test game", function()
  local tr, report, stalls, presents, game, listed, script, timehist

  local function it_once_recorded(name, test)
    it_with("tracepoints", name, function()
      if not tr then
        local data = programs.data_file()
        local outcome <close> =
          record { "--preset=game", "--", programs.GAME, data, "1", table.unpack(programs.STALLS) }
        os.remove(data)
        tr, report, listed = assert(bl.open(succeeded(outcome).folder)), outcome.report, {}
        stalls, presents = programs.read_log(outcome.out, tr)
        game = { thread = tr.presents[1].thread, process = tr.presents[1].process }
        for file in lfs.dir(outcome.folder) do
          listed[#listed + 1] = file:find "^%w" and file or nil
        end
        local input, tid = "--input=" .. outcome.folder .. "/perf.data", "--tid=" .. game.thread.tid
        script = assert(process.output { "perf", "script", input, tid, "-G", "-F", "event" })
        timehist = assert(process.output { "perf", "sched", "timehist", "-s", input, tid })
      end
      test()
    end)
  end

  local function during(kind, name)
    for _, stall in ipairs(stalls) do
      if stall.kind == kind then return tr[name]:during(stall):where("thread == $thread", game) end
    end
  end

  it_once_recorded("leaves a folder of reports, about the game", function()
    table.sort(listed)
    assert.same({
      "context.json",
      "kallsyms",
      "perf.data",
      "presents.log",
      "report.html",
      "report.json",
      "report.txt",
    }, listed)
    assert.same({ "game", presents - 1 }, { report.overview.focus.name, report.frames[1].frames })
  end)

  it_once_recorded("has every present, and each stall within one frame", function()
    assert.same({ presents, #programs.STALLS }, { #tr.presents, #stalls })
    for _, stall in ipairs(stalls) do
      assert.same({ stall.dur }, (tr.frames:during(stall):values "dur"), stall.kind)
    end
  end)

  it_once_recorded("shows what the thread did in each stall", function()
    local function has(kind, name, test)
      assert.is_true(#during(kind, name):where(test) > 0, kind .. ": " .. test)
    end
    assert.equal(0, #during("spin", "states"):where "state == 'waiting'")
    has("sleep", "states", "state == 'waiting' and reason == 'sleep' and not waker")
    has("faults", "faults", "dur > 0 and file ~= nil")
    has("reads", "disk", "kind == 'read' and bytes == 4096")
    has("hog", "states", "state == 'ready'")
    assert.matches("/programs/data%-", during("faults", "faults"):where("file")[1].file)
    assert.matches("/programs/data%-", during("reads", "disk"):where("file")[1].file)

    local own = tr.states:where("thread == $thread", game)
    assert.is_true(#own:where "reason == 'futex' and waker.name == 'worker'" > 0)
    assert.is_true(#tr.states:where "state == 'running' and process.name == 'hog'" > 0)
    local samples = tr.samples:where("process == $process", game)
    assert.is_true(#samples:where "symbol == 'game!compute_until'" > 0)
    assert.is_true(
      #tr:unwind(own:where "reason == 'sleep'"):where "symbol == '[kernel]!schedule'" > 0
    )
  end)

  it_once_recorded("has the events that perf script has", function()
    local function count(event)
      return select(2, script:gsub(event:gsub("%p", "%%%0"), ""))
    end
    assert.same({ count "sched_switch", count "cpu-clock", count "major-faults" }, {
      #tr.cswitch:where("old == $thread", game),
      #tr.samples:where("thread == $thread", game),
      #tr.faults:where("thread == $thread", game),
    })
  end)

  it_once_recorded("has the run time that perf sched timehist has", function()
    local theirs = timehist:match(("%%[%d%%]%%s+%%S+%%s+%%d+%%s+([%%d.]+)"):format(game.thread.tid))
    local ours, unknown = tr.states
      :where("thread == $thread", game)
      :value "sum(state == 'running' and dur or 0), sum(state == 'unknown' and dur or 0)"
    -- perf gives a thread the time of any switch that is missing before it, and rounds.
    local broken = tr.states:where "state == 'unknown' and ts > 0":value "sum(dur)"
    assert.near(tonumber(theirs) * 1e6, ours, 1e4 + (unknown > 0 and broken or 0))
  end)
end)

describe("trace record, under Xvfb,", function()
  local function record_drawing(...)
    local env = { XDG_RUNTIME_DIR = scratch.folder(), LIBGL_ALWAYS_SOFTWARE = "1" }
    for name in lfs.dir "/usr/share/vulkan/icd.d" do
      if name:find "^lvp_icd" then env.VK_ICD_FILENAMES = "/usr/share/vulkan/icd.d/" .. name end
    end
    return record { env = env, wrapper = { "xvfb-run", "-a" }, "--preset=game", "--", ... }
  end

  it_with("xvfb-run vkcube", "sees each of vkcube's presents", function()
    local outcome <close> = record_drawing("vkcube", "--c", "300")
    local tr = assert(bl.open(succeeded(outcome).folder, { tables = { "presents" } }))
    assert.same({ 300, 300 }, { #tr.presents, #tr.presents:where "api == 'vulkan' and dur" })
    assert.equal("vkcube", outcome.report.overview.focus.name)
  end)

  it_with("xvfb-run glxgears", "sees the frames of glxgears, which is then killed", function()
    local until_it_has_drawn = [[glxgears & for i in $(seq 600); do
      [ "$(od -An -j8 -N4 -tu4 "$BENCHLAB_PRESENTS")" -gt 20 ] && break; sleep 0.1; done; kill -9 $!]]
    local outcome <close> = record_drawing("sh", "-c", until_it_has_drawn)
    assert.is_true(succeeded(outcome).report.frames[1].frames >= 20)
  end)
end)

describe("trace record", function()
  it_with("events", "passes on arguments and environment, and tells of a failure", function()
    local outcome <close> = record {
      env = { LD_PRELOAD = "libm.so.6", ASAN_OPTIONS = "verify_asan_link_order=0" },
      "--preset=game",
      "--",
      table.unpack { "sh", "-c", 'echo "$0|$1|${LD_PRELOAD#*:}"; exit 3', "a b", "--timed" },
    }
    assert.matches("^a b|%-%-timed|libm.so.6\n", succeeded(outcome).out)
    assert.matches("sh presented no frames.*sh exited with status 3", outcome.err)
    assert.equal("sh", outcome.report.overview.focus.name)
  end)

  it_with("events", "stops at --timed, and leaves the program running", function()
    local outcome <close> = record { "--preset=cpu", "--timed=0.3", "--", "sleep", "100" }
    local pid = succeeded(outcome).err:match "sleep is still running, as process (%d+)"
    assert(process.output { "/bin/sh", "-c", 'kill "$0"', pid })
    assert.is_true(outcome.report.overview.duration_ns > 0)
  end)

  it_with("tracepoints", "records the machine when there is no command", function()
    local outcome <close> = record { "--preset=dpc", "--timed=0.2" }
    assert.is_table(succeeded(outcome).report.dpc.by_cpu)
  end)

  it_with("root tracepoints", "runs the program as the user behind sudo", function()
    local place = open_place()
    local outcome <close> = record {
      place = place,
      env = { SUDO_UID = OTHER_USER, SUDO_GID = OTHER_USER },
      "--preset=cpu",
      "--",
      table.unpack { "sh", "-c", "id -u; id -G; echo $SUDO_UID" },
    }
    assert.matches(("^%s\n%s\n\n"):format(OTHER_USER, OTHER_USER), succeeded(outcome).out)
    for _, path in ipairs {
      place .. "/traces",
      outcome.folder .. "/perf.data",
      outcome.folder .. "/report.txt",
    } do
      assert.equal(tonumber(OTHER_USER), lfs.attributes(path, "uid"))
    end
  end)

  it_with(
    "root setpriv",
    "records what it may without privileges, and says what is missing",
    function()
      local place = open_place()
      local outcome <close> = record {
        place = place,
        wrapper = {
          "setpriv",
          "--reuid=" .. OTHER_USER,
          "--regid=" .. OTHER_USER,
          "--clear-groups",
        },
        benchlab = place .. "/benchlab",
        "--preset=game",
        "--",
        table.unpack { place .. "/game", place .. "/data", "1", "spin" },
      }
      local overview = succeeded(outcome).report.overview
      assert.equal(tonumber(outcome.out:match "presents (%d+)"), overview.counts.presents)
      if tonumber(files.read "/proc/sys/kernel/perf_event_paranoid") < 1 then return end
      assert.matches("To record all.*sudo.*perf_event_paranoid", outcome.out)
      assert.matches("no ready events %(%-%-preset cpu, as root%)", table.concat(overview.missing))
    end
  )

  it_with("", "records presents alone where the kernel allows perf nothing", function()
    local place =
      scratch.folder { perf = '#!/bin/sh\n[ "$1" = --version ] && echo perf version 6.1\n' }
    assert(process.output { "chmod", "+x", place .. "/perf" })
    local env = { PATH = place .. ":" .. os.getenv "PATH" }
    local outcome <close> =
      record { env = env, "--preset=game", "--", programs.GAME, place .. "/data", "0" }
    assert.same(
      { "game", 19 },
      { succeeded(outcome).report.frames[1].process, outcome.report.frames[1].frames }
    )
    assert.matches(
      "no event of the preset dpc can be recorded.*sudo",
      cli.refusal { env = env, cwd = place, "trace", "record" }
    )
    local check = cli.run { env = env, "trace", "check" }
    assert.equal(2, check.status)
    assert.matches("problem +privileges +kernel.perf_event_paranoid is", check.out)
  end)

  it_with("", "leaves nothing behind when it cannot start", function()
    local place = scratch.folder { ["p.lua"] = 'return { linux = { events = "no-such-event" } }' }
    local function refusal(env, ...)
      return cli.refusal {
        cwd = place,
        env = env,
        "trace",
        "record",
        "--out-dir=.",
        "--session=one",
        ...,
      }
    end
    assert.matches("no%-such%-game: it is not in PATH", refusal(nil, "--", "no-such-game"))
    assert.matches("install perf %(linux%-perf", refusal { PATH = place })
    if access.reach ~= "nothing" then
      local outcome <close> =
        record { place = place, "--preset=" .. place .. "/p.lua", "--", "touch", place .. "/ran" }
      assert.matches("perf exited with status.*no%-such%-event", outcome.err)
      assert.is_nil(lfs.attributes(outcome.folder))
    end
    assert.is_nil(lfs.attributes(place .. "/one") or lfs.attributes(place .. "/ran"))
  end)

  platform.linux_it("it launches nothing", "prints its steps", function()
    local plan = cli.ok { "trace", "record", "--preset=game", "--dry-run", "--", "my game", "-x" }
    assert.matches(
      "with the present hooks: 'my game' %-x.*perf record .*sched_switch/call%-graph=fp/",
      plan
    )
    assert.not_matches(
      "call%-graph",
      (cli.ok { "trace", "record", "--preset=cpu", "--no-stacks", "--dry-run" })
    )
  end)
end)
