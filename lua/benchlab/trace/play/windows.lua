-- One run of a game on Windows, from a recording that has frames and little else.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local folder = require "benchlab.trace.record.folder"
local frame_run = require "benchlab.trace.report.frame_run"
local plans = require "benchlab.trace.record.windows.plans"
local start_game = require "benchlab.trace.play.game"
local steps = require "benchlab.trace.record.steps"
local temporary = require "benchlab.system.temporary"

---Frames are seen only afterwards, so the delay counts from the launch, and must cover the start.
local DELAY = 10

---@type Preset
local FRAMES_ONLY = { name = "frames", path = "trace ab", windows = { flags = "PROC_THREAD" } }

---@param line string
---@param request PlayRequest
---@param title string for the progress line
---@return FrameRun? run nil after Ctrl-C
return function(line, request, title)
  local scratch <close> = temporary.folder()
  local path, game = folder.join(scratch.path, "run"), nil
  local _ended <close> = setmetatable({}, {
    __close = function()
      local _game <close> = game
    end,
  })
  local function has_ended()
    return assert(game):has_ended()
  end
  local function launch()
    game = start_game(line)
    steps.wait(title .. ", starting:", request.delay or DELAY, has_ended)
  end
  local function play()
    steps.wait(title .. ":", request.timed, has_ended)
  end
  failure.check(steps.run(plans.around(FRAMES_ONLY, path, launch, play)))
  if core.stop_requested() then return nil end
  local run = frame_run.of_capture(path, { process = request.process })
  -- Windows removes no file that is still mapped.
  collectgarbage()
  if not run then
    local problem = "`%s` presented no frame%s. If it needs longer to start, raise --delay"
    failure.raise(problem, line, assert(game):last_words())
  end
  return run
end
