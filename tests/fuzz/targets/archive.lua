local archives = require "tests.support.archives"
local gzip = require "benchlab.core.gzip"
local harness = require "tests.fuzz.harness"

local LOG = "TimeInMs,MsBetweenPresents\n10,10\n20,10\n50,30\n"

return {
  is_lua = true,

  seeds = function()
    return {
      gzip.compress(LOG),
      gzip.compress(LOG) .. gzip.compress "60,10\n",
      archives.zip { { "a.csv", LOG } },
      archives.zip { { "a/", "" }, { "a/b.json", LOG, method = 0 }, { "a_summary.csv", "" } },
      archives.zip { { "a.etl", LOG }, { "symbols\\a.pdb", LOG, flags = 1 } },
      archives.zip { { "perf.data", "PERFILE2" }, { "presents.log", LOG }, { "kallsyms", "" } },
    }
  end,

  try = function(bytes)
    harness.run { "trace", "frames", harness.file("input.zip", bytes), "--json=-" }
  end,
}
