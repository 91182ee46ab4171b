-- benchlab trace stop: ends a recording whose benchlab was killed.

---@type Command
return {
  configure = function() end,

  run = function()
    require("benchlab.record").recorder().stop()
  end,
}
