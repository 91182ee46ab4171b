-- benchlab worker: the process in which hooks run.

local failure = require "benchlab.system.failure"

---@type Command
return {
  configure = function() end,

  run = function()
    local channel = failure.check(require("benchlab.core.channel").adopt())
    require("benchlab.bench.measure.service").serve(channel)
  end,
}
