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
  amount = "benchlab.suite.amounts",
  bench = "benchlab.suite",
  buffer = "benchlab.core.native",
  command = "benchlab.suite.command",
  defaults = "benchlab.suite",
  kernels = "benchlab.core.native",
  native = "benchlab.suite.native",
  open = "benchlab.trace",
  table = "benchlab.query",
  path = "benchlab.suite",
  shell = "benchlab.suite.command",
  suspend = "benchlab.core.bench",
}

return setmetatable(benchlab, {
  __index = function(_, name)
    if not HOMES[name] then
      local names = require("benchlab.fields").names(HOMES)
      error(("benchlab has no '%s' (%s)"):format(name, text.suggest(tostring(name), names)), 2)
    end
    benchlab[name] = require(HOMES[name])[name]
    return benchlab[name]
  end,
})
