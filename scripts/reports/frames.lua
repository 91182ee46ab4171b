local layout = require "benchlab.layout"

layout.section "frames" {
  title = "Frames",
  about = "frame rate, lows, hitches and scenes of each swap chain, and what bounds its frames",
  needs = { "frames" },
  focus = true,
  build = layout.write_frames,
}
