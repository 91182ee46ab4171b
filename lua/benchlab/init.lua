-- What `require "benchlab"` gives to suites and queries. Each part loads on first use, so that
-- neither job pays for the other's start-up.

local text = require "benchlab.core.text"

---@class benchlab
---@field seed integer of this run; set before a suite loads
---@field [string] any
local benchlab = { version = "0.1.0" }

---The module that defines each public name, under the same name.
---@type table<string, string>
local HOMES = {
  amount = "benchlab.format.amounts",
  bench = "benchlab.bench.suite",
  buffer = "benchlab.core.native",
  command = "benchlab.bench.suite.command",
  defaults = "benchlab.bench.suite",
  kernels = "benchlab.core.native",
  native = "benchlab.bench.native",
  open = "benchlab.trace",
  table = "benchlab.format.query",
  path = "benchlab.bench.suite",
  shell = "benchlab.bench.suite.command",
  suspend = "benchlab.core.bench",
}

return setmetatable(benchlab, {
  __index = function(_, name)
    if not HOMES[name] then
      local names = require("benchlab.format.fields").names(HOMES)
      error(("benchlab has no '%s' (%s)"):format(name, text.suggest(tostring(name), names)), 2)
    end
    benchlab[name] = require(HOMES[name])[name]
    return benchlab[name]
  end,
})
