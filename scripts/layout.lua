-- The order of a report's sections, each of which is a file in reports/.
--
-- Your own layout (layout.lua in the configuration folder, or --layout FILE) runs after this one
-- and holds only differences: layout.section adds or replaces, layout.remove removes, and
-- layout.order moves sections to the front.

local layout = require "benchlab.layout"

layout.order {
  "overview",
  "frames",
  "presentmon",
  "explain",
  "processes",
  "cpus",
  "threads",
  "sampled",
  "ready",
  "waits",
  "dpc",
  "faults",
  "disk",
}
