-- What `require "benchlab"` gives to scripts; docs/scripting.md lists it. Each part loads on first
-- use, so that neither job pays for the other's start-up.

local text = require "benchlab.core.text"

---@class benchlab
---@field seed integer of this run; set before a suite loads
---@field [string] any
local benchlab = { version = require "benchlab.system.version" }

---The module that defines each public name, under the same name.
---@type table<string, string>
local MODULES = {
  amount = "benchlab.format.amounts",
  bench = "benchlab.bench.suite",
  buffer = "benchlab.core.native",
  command = "benchlab.bench.suite.command",
  defaults = "benchlab.bench.suite",
  kernels = "benchlab.core.native",
  native = "benchlab.bench.native",
  object = "benchlab.format.json",
  open = "benchlab.trace",
  path = "benchlab.bench.suite",
  seed = "benchlab.bench.suite",
  shell = "benchlab.bench.suite.command",
  suspend = "benchlab.core.bench",
  table = "benchlab.format.query",
  units = "benchlab.format.units",
}

return setmetatable(benchlab, {
  __index = function(_, name)
    if not MODULES[name] then
      local names = require("benchlab.format.fields").names(MODULES)
      error(("benchlab has no '%s' (%s)"):format(name, text.suggest(tostring(name), names)), 2)
    end
    local module = require(MODULES[name])
    if name == "seed" then return module.current.seed end
    benchlab[name] = name == "units" and module or module[name]
    return benchlab[name]
  end,
})
