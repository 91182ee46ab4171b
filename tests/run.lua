-- Usage: benchlab lua tests/run.lua BENCHLAB [busted's arguments]
-- Runs busted inside the executable under test, so that specs can require its modules.

local share = os.getenv "LUA_SHARE" or "/usr/share/lua/5.4"
package.path = ("./?.lua;%s/?.lua;%s/?/init.lua"):format(share, share)

-- busted's two C modules are built for the stock interpreter, and it needs little of them.
package.preload["term.core"] = function()
  return {
    isatty = function()
      return false
    end,
  }
end
package.preload["system"] = function()
  return { gettime = os.time, monotime = os.clock, sleep = function() end }
end

require("tests.support.cli").use(table.remove(arg, 1))
table.insert(arg, 1, "--output=tests/support/tally.lua")
require "busted.runner" { standalone = false }
