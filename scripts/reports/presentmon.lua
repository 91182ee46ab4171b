local layout = require "benchlab.layout"

layout.section "presentmon" {
  title = "Frames, by PresentMon",
  about = "the same from PresentMon, when that is found or given, with all that it measures",
  uses = {},
  build = layout.write_presentmon,
}
