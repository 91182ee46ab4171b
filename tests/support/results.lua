-- Files of benchmark results, written by the test that reads them.

local fields = require "benchlab.format.fields"
local scratch = require "tests.support.scratch"

local results = {}

-- A file in Go's format, from a list for each name. A sample is a time in ns, or the rest of a line.
function results.go_file(samples, heading)
  local lines = { heading or "" }
  for _, name in ipairs(fields.names(samples)) do
    for _, value in ipairs(samples[name]) do
      lines[#lines + 1] = ("Benchmark%s 1 %s"):format(
        name,
        tonumber(value) and value .. " ns/op" or value
      )
    end
  end
  return scratch.file("results.txt", table.concat(lines, "\n"))
end

return results
