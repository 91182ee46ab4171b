local explain = require "benchlab.trace.explain"
local layout = require "benchlab.layout"
local summary = require "benchlab.trace.frames.summary"

layout.section "frames" {
  title = "Frames",
  about = "frame rate, lows, hitches and scenes of each swap chain, and what bounds its frames",
  needs = { "frames" },
  focus = true,

  ---@type fun(tr: Trace, out: Sheet, options: ReportOptions)
  build = function(tr, out, options)
    local streams, warning = summary.streams_of_trace(tr, options.focus, explain.start(tr, options))
    summary.write(out, streams, options.stutter)
    if warning then out:warn(warning) end
    if tr.info.approximate_gpu then out:warn(summary.APPROXIMATE_GPU) end
  end,
}
