-- benchlab trace stop: ends a recording whose benchlab was killed.

---@type Command
return {
  configure = function() end,

  run = function()
    require("benchlab.trace.record").recorder().stop()
  end,
}
