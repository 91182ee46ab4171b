local layout = require "benchlab.layout"

layout.section "presentmon" {
  title = "Frames, by PresentMon",
  about = "the same from PresentMon, when that is found or given, with all that it measures",
  uses = {},

  ---@type fun(tr: Trace, out: Sheet, options: ReportOptions)
  build = function(tr, out, options)
    local log, problem = require("benchlab.trace.logs.presentmon").log(tr, options)
    if log then require("benchlab.trace.frames.summary").write_log(out, log, options.stutter) end
    -- One that the user named must work. One that was only found need not.
    if problem and options.presentmon then out:fail(problem) end
    if problem and not options.presentmon then out:warn(problem) end
  end,
}
