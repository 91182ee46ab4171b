-- What `require "benchlab"` gives to suites and queries. Each part loads on first use, so that
-- neither job pays for the other's start-up.

local text = require "benchlab.core.text"

---@class benchlab
local benchlab = { version = "0.1.0" }

---The module that defines each public function, under the same name.
---@type table<string, string>
local HOMES = {
  open = "benchlab.trace",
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
