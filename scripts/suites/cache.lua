-- The latency of one load, following pointers through a random cycle of cache lines. The time
-- steps up wherever the cycle outgrows a cache.

local bl = require "benchlab"

local kernels = bl.kernels

bl.bench "cache/chase" {
  params = {
    size = {
      "4KiB",
      "16KiB",
      "32KiB",
      "64KiB",
      "256KiB",
      "1MiB",
      "4MiB",
      "16MiB",
      "64MiB",
      "256MiB",
    },
  },
  setup = kernels.prepare_cycle,
  run = kernels.chase,
  teardown = kernels.release,
}
