-- Every field of a benchmark, and every function of `benchlab` that a suite in Lua can call.

local bl = require "benchlab"

assert(type(bl.version) == "string" and math.type(bl.seed) == "integer")
assert(io.open(bl.path "suite.lua")):close()
assert(bl.amount "32KiB" == 32768)

bl.defaults { samples = 6, sample_time = "200us", warmup = 0, max_time = "60s", outliers = "keep" }

local calls = 0

bl.bench "text" {
  params = { size = { 16, "1KiB" } },
  setup = function(p) return ("x"):rep(bl.amount(p.size)) end,
  run = { upper = string.upper, reverse = string.reverse },
  teardown = function(text) assert(#text >= 16) end,
  work = function(p) return { bytes = bl.amount(p.size) } end,
  baseline = { impl = "upper" },
}

bl.bench("counted", {
  samples = 5,
  reset = function(p) assert(p.seed == bl.seed) end,
  run = function()
    calls = calls + 2
    bl.suspend(function(more) calls = calls + more end, 100)
  end,
  counters = { "cpu-time", "allocs", calls = function() return calls end },
  work = { items = 2 },
})
