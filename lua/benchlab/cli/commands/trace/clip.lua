-- benchlab trace clip: finishes a clip for `trace watch`, out of the game's way.

local recorder = require "benchlab.core.recorder"

---@type Command
return {
  configure = function(parser)
    parser:argument "folder"
    parser:argument "start"
    parser:argument("context"):args "?"
  end,

  run = function(args)
    recorder.run_when_idle()
    recorder.use_little_memory()
    require "benchlab.trace.watch.finish"(args.folder, math.tointeger(args.start), args.context)
  end,
}
