-- Records one game while stalls are planted in it, and says when each was.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local kinds = require "tests.bench.stalls.kinds"
local process = require "benchlab.system.process"
local recorder = require "benchlab.core.recorder"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"

local DISTURB = files.split(system.executable()) .. "/stalls/disturb"
local SMALLEST, LARGEST = 1.6, 20 -- a stalled frame, in ordinary frames
local FEWEST_FRAMES, MOST_RESTS = 8, 10
local REFRESH, SETTLED_AFTER, PATIENCE = 16666667, 300, 60e9

-- The places in requests.h.
local KIND, REQUESTED, DONE, FRAMES, PACE = 0, 24, 32, 40, 48

local LAUNCH = [[
  echo $$ >pid
  for folder in $CGROUPS; do echo $$ >"$folder/cgroup.procs"; done
  LD_PRELOAD="$LD_PRELOAD $PLANT" exec "$@"]]

local Game = {}
Game.__index = Game

function Game:put(place, format, ...)
  self.request:seek("set", place)
  self.request:write(format:pack(...))
end

function Game:get(place)
  self.request:seek("set", place)
  return (("i8"):unpack(self.request:read(8)))
end

function Game:wait_for(place, least)
  local deadline = system.now() + PATIENCE
  while self:get(place) < least do
    recorder.pause(4)
    if self.recording:wait(0) or system.now() > deadline then
      failure.raise("%s stopped drawing:\n%s", self.name, files.read(self.log):sub(1, 1000))
    end
  end
end

-- Lets it play for a while, and returns how long a frame took. Its own long stalls do not count.
-- Returns nothing if they go on, as Neverball's sometimes do for good.
function Game:rest()
  for _ = 1, MOST_RESTS do
    recorder.pause(150)
    local start, frames = system.now(), self:get(FRAMES)
    recorder.pause(math.random(550, 850))
    frames = self:get(FRAMES) - frames
    if frames >= FEWEST_FRAMES then return (system.now() - start) / frames end
  end
end

function Game:disturbance(name, length, cgroup)
  local cpu, nanoseconds = self.environment.other_cpu, ("%.0f"):format(length)
  return { "taskset", "-c", cpu, DISTURB, name, self.pid, nanoseconds, cgroup }
end

function Game:plant(kind, frame)
  local length = (SMALLEST * (LARGEST / SMALLEST) ^ math.random() - 1) * frame // 1
  local stall = { kind = kind.name, start = system.now(), length = length }
  if kind.outside then
    local cgroup = self.environment.cgroups[kind.controller]
    failure.check(process.output(self:disturbance(kind.name, length, cgroup)))
  else
    self.number = self.number + 1
    self:put(KIND, "c16i8", kind.name, kind.is_open and PATIENCE or length)
    self:put(REQUESTED, "i8", self.number)
    if kind.is_open then recorder.pause(math.random(500, 1500)) end
    if not kind.is_open then self:wait_for(DONE, self.number) end
  end
  stall.stop = system.now()
  return stall
end

-- The recording ends with the game, and is whole once benchlab has ended too.
function Game:__close()
  if self.load then self.load:kill() end
  self.environment:run("sh", "-c", 'kill -KILL "$(cat pid)"; rm pid')
  self.recording:wait(PATIENCE)
  self.environment:run("wineserver", "-k")
end

local function launch(environment, run, capture, request)
  local self =
    { environment = environment, name = run.engine.name, log = capture .. ".log", number = 0 }
  self.request = assert(io.open(request, "w+b"))
  self.request:setvbuf "no"
  setmetatable(self, Game):put(0, "c4096", "")
  self:put(PACE, "i8", run.is_paced and REFRESH or 0)

  local env = {
    BENCHLAB_STALL_REQUESTS = request,
    CGROUPS = (environment.cgroups.freezer or "") .. " " .. (environment.cgroups.cpu or ""),
    PLANT = run.engine.preload,
  }
  for _, more in ipairs { environment.env, run.engine.env } do
    for name, value in pairs(more) do
      env[name] = value
    end
  end
  local folder, session = files.split(capture)
  local log <close> = assert(io.open(self.log, "w"))
  local program =
    { system.executable(), "trace", os.getenv "RECORDER" or "record", "--preset=game" }
  for _, words in ipairs {
    { "--out-dir=" .. folder, "--session=" .. session, "--", "sh", "-c", LAUNCH, "-" },
    run.is_free and {} or { "taskset", "-c", environment.game_cpu },
    run.engine.command,
  } do
    table.move(words, 1, #words, #program + 1, program)
  end
  program.env, program.cwd, program.stdout, program.stderr = env, environment.folder, log, log
  self.recording = failure.check(process.start(program))
  return self
end

-- Each kind that the engine and the machine allow, once, in random order.
local function choose(environment, engine)
  local chosen = {}
  for _, kind in ipairs(kinds) do
    local is_possible = engine.kinds[kind.name]
      or kind.outside and (not kind.controller or environment.cgroups[kind.controller])
    if is_possible then
      table.insert(chosen, kind.is_open and #chosen + 1 or math.random(#chosen + 1), kind)
    end
  end
  return chosen
end

-- Returns a list of { kind, length, start, stop }, on the monotonic clock.
return function(environment, run, capture)
  environment:prepare(run.engine)
  local shared <close> = temporary.folder "/dev/shm"
  local game <close>, stalls = launch(environment, run, capture, shared.path .. "/request"), {}
  game:wait_for(FRAMES, 1)
  game.pid = files.read(environment.folder .. "/pid"):match "%d+"
  game.load = run.has_load and failure.check(process.start(game:disturbance("load", 600e9)))
  game:wait_for(FRAMES, SETTLED_AFTER)
  for i, kind in ipairs(choose(environment, run.engine)) do
    local frame = game:rest()
    if not frame then
      print(("%s stays stalled by itself, so it gets only %d stalls."):format(run.name, #stalls))
      break
    end
    stalls[i] = game:plant(kind, frame)
  end
  return stalls
end
