-- Usage: benchlab lua tests/bench/watch.lua PAIRS [PARTS]
-- What `trace watch` costs a game. Each game runs on, and is watched by --pid in every other slice
-- of time. The recordings are of the whole machine, and are deleted.

package.path = "./?.lua"

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local follow = require "benchlab.trace.watch.linux.presents"
local hooks = require "benchlab.trace.record.hooks"
local lfs = require "lfs"
local new_environment = require "tests.bench.stalls.environment"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local recorder = require "benchlab.core.recorder"
local rules = require "benchlab.trace.rules"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"
local timing = require "tests.bench.timing"
local units = require "benchlab.format.units"

local PAIRS, SLICE_MS = assert(tonumber((...)), "PAIRS is not a number"), 150
local PARTS = select(2, ...) or "cost saving memory"
local CLIPS = PAIRS // 12

rules.load {}

local scratch <close> = temporary.folder()
local environment <close> = new_environment(scratch.path)
environment:prepare {}
local NEVER, RUN = scratch.path .. "/never.lua", scratch.path .. "/run"
output.save(NEVER, "return function() end")

local function launch(command)
  local shared = temporary.folder "/dev/shm"
  command.env = hooks.prepare(shared.path, hooks.folder { scratch.path }, 2 << 20)
  for name, value in pairs(environment.env) do
    command.env[name] = value
  end
  command.stdout, command.stderr = false, false
  local child = failure.check(process.start(command))
  recorder.pause(3000)
  return { child = child, shared = shared, presents = follow(command.env.BENCHLAB_PRESENTS) }
end

local function start_watch(game)
  local said = scratch.path .. "/said"
  local log <close> = assert(io.open(said, "w"))
  local program = { system.executable(), "trace", "watch", "--pid=" .. game.child:id() }
  table.move(
    { "--trigger=" .. NEVER, "--out-dir=" .. scratch.path, "--session=run" },
    1,
    3,
    5,
    program
  )
  program.env, program.stderr = { SUDO_UID = false, TMPDIR = scratch.path }, log
  local watch = failure.check(process.start(program))
  repeat
    recorder.pause(20)
    assert(not watch:wait(0), files.read(said))
  until files.read(said):find "Watching"
  return watch
end

local function stop_watch(watch)
  watch:kill()
  files.remove(RUN)
end

local function frame_times(game, milliseconds)
  local lengths, last = {}, nil
  game.presents:skip()
  recorder.pause(milliseconds)
  game.presents:each_begun(system.now(), function(_, start)
    lengths[#lengths + 1], last = last and start - last, start
  end)
  return lengths
end

local function frame_rate(game)
  recorder.pause(50)
  local lengths, total = frame_times(game, SLICE_MS), 0
  for _, length in ipairs(lengths) do
    total = total + length
  end
  return lengths[1] and #lengths * 1e9 / total or 1e3 / SLICE_MS
end

local function time_cost(name, game, target)
  local losses, before = {}, frame_rate(game)
  for i = 1, PAIRS do
    local watch = start_watch(game)
    local watched = frame_rate(game)
    stop_watch(watch)
    local after = frame_rate(game)
    losses[i], before = 100 * (1 - 2 * watched / (before + after)), after
  end
  table.sort(losses)
  local median, rank =
    losses[(PAIRS + 1) // 2], math.max(math.floor(PAIRS / 2 - 0.98 * PAIRS ^ 0.5), 1)
  local low, high = losses[rank], losses[PAIRS + 1 - rank]
  local verdict = high <= target and "met" or low > target and "MISSED" or "not shown"
  local line = "%s, %.0f FPS: lost %.1f%% (95%% interval %.1f to %.1f); target %d%%  %s"
  print(line:format(name, before, median, low, high, target, verdict))
end

-- The kernel does not count a ring as resident.
local function memory_of(pid)
  local status = files.read(("/proc/%s/status"):format(pid)) or ""
  local bytes = 1024 * (status:match "VmRSS:%s*(%d+)" or 0)
  for from, to in
    (files.read(("/proc/%s/maps"):format(pid)) or ""):gmatch "(%x+)%-(%x+) [^\n]*perf_event"
  do
    bytes = bytes + tonumber(to, 16) - tonumber(from, 16)
  end
  for child in (files.read(("/proc/%s/task/%s/children"):format(pid, pid)) or ""):gmatch "%d+" do
    bytes = bytes + memory_of(child)
  end
  return bytes
end

local function peak_memory(watch, milliseconds)
  local peak = 0
  for _ = 1, milliseconds // 50 do
    recorder.pause(50)
    peak = math.max(peak, memory_of(watch:id()))
  end
  return peak
end

local function show_bytes(what, bytes, most)
  timing.show(what, units.bytes(bytes), units.bytes(most), bytes / most, 1)
end

local function ask_for_clip(watch)
  failure.check(process.output { "sh", "-c", 'kill -USR1 "$0"', tostring(watch:id()) })
end

-- Frames of the next 2 s that the rules would call hitches, against the median of them all.
local function count_hitches(game)
  local lengths = frame_times(game, 2000)
  table.sort(lengths)
  local typical, count = lengths[#lengths // 2], 0
  local least = math.max(
    rules.get "hitch_factor" * typical,
    typical + rules.get "hitch_excess",
    typical + rules.get "hitch_spreads" * (lengths[#lengths * 3 // 4] - typical)
  )
  for _, length in ipairs(lengths) do
    count = count + (length >= least and 1 or 0)
  end
  return count
end

-- A machine has hitches of its own, so as many slices go without a clip.
local function saving_cost(name, game)
  local watch, with, without, worse, better = start_watch(game), 0, 0, 0, 0
  for _ = 1, CLIPS do
    local calm = count_hitches(game)
    ask_for_clip(watch)
    local saving = count_hitches(game)
    with, without = with + saving, without + calm
    worse, better = worse + (saving > calm and 1 or 0), better + (saving < calm and 1 or 0)
  end
  stop_watch(watch)
  local line =
    "%s: %d hitches while saving %d clips, and %d in as long without; more in %d, fewer in %d"
  print(line:format(name, with, CLIPS, without, worse, better))
end

-- An hour in 30 s: the frames of one at 144 a second, a new process as often as a core can, and clips.
local function measure_hour()
  local shared <close> = temporary.folder "/dev/shm"
  local log, churn = shared.path .. "/presents", "while :; do /bin/true; done"
  hooks.new_log(log, 2 << 20)
  local child <close> =
    failure.check(process.start { env = { BENCHLAB_PRESENTS = log }, "sh", "-c", churn })
  local file <close> = assert(io.open(log, "r+b"))
  file:setvbuf "no"
  local watch, frames, settled, peak = start_watch { child = child }, 0, {}, 0
  for round = 1, 6 do
    ask_for_clip(watch)
    for _ = 1, 100 do
      for _ = 1, 864 do
        frames = frames + 1
        hooks.mark_frame(file, frames, system.now(), child:id(), child:id())
      end
      recorder.pause(45)
      settled[round] = memory_of(watch:id())
      peak = math.max(peak, settled[round])
    end
    settled[round] = units.bytes(settled[round])
  end
  stop_watch(watch)
  print("memory after each sixth of an hour's frames: " .. table.concat(settled, ", "))
  show_bytes("its peak", peak, 100e6)
end

local function measure_space(game)
  local watch, start = start_watch(game), system.now()
  show_bytes("memory with no hitch", peak_memory(watch, 5000), 100e6)
  local rate = lfs.attributes(RUN .. "/frames.log", "size") * 60e9 / (system.now() - start)
  show_bytes("disk for a minute of that", rate // 1, 1e6)
  for _, which in ipairs { "first", "second", "third" } do
    ask_for_clip(watch)
    show_bytes(("memory while saving a %s clip"):format(which), peak_memory(watch, 4000), 100e6)
  end
  show_bytes("memory afterwards", peak_memory(watch, 500), 100e6)
  stop_watch(watch)
end

local GODOT = { "godot3-runner", "--audio-driver", "Dummy", "--path", "tests/bench/stalls/godot" }

-- Each draws the same in every frame.
local GAMES = {
  { "Godot on one core", 2, { "taskset", "-c", environment.game_cpu, table.unpack(GODOT) } },
  { "glmark2 on all cores", 5, { "glmark2", "-s", "800x600", "-b", "build:duration=3600" } },
}

for i, each in ipairs(GAMES) do
  local name, target, game = each[1], each[2], launch(each[3])
  local _ended <close> = game.child
  if PARTS:find "cost" then time_cost(name, game, target) end
  if PARTS:find "saving" then saving_cost(name, game) end
  if PARTS:find "memory" and i == #GAMES then measure_space(game) end
end

if PARTS:find "memory" then measure_hour() end
