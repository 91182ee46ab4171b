-- The section `explain` of a simulated game, as JSON.

local cli = require "tests.support.cli"
local traces = require "tests.support.traces"

local explanations = {}

function explanations.analyse(path, ...)
  return cli.json { "trace", "analyze", path, "--no-presentmon", "-s", "explain", ... }
end

-- The explanation of the one slow frame in a steady game.
function explanations.explain(stalls, ...)
  local path = traces.game {
    frames = 21,
    jitter = 0,
    etl = { cpus = 3 },
    stalls = function(frame)
      return frame == 11 and stalls or nil
    end,
  }
  return explanations.analyse(path, "--explain", "1", ...).explain[1]
end

return explanations
