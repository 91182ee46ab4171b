-- Hooks in C, compiled with this release's header, and the kernels of the built-in suites.

local bl = require "benchlab"

local lib, kernels = bl.native { "hooks.c", flags = { "-O1" } }, bl.kernels

bl.defaults { samples = 2, sample_time = "200us", warmup = 0 }

bl.bench "hooks" {
  params = { size = "1KiB", half = 0.5, word = "hi" },
  setup = function()
    local buffer = bl.buffer(3):write(1, "A")
    assert(#buffer == 3 and buffer:read(1, 1) == "A")
    return buffer
  end,
  run = lib.check,
  counters = { calls = lib.count },
}

for _, name in ipairs { "int_latency", "int_throughput", "fp_latency", "fp_throughput" } do
  bl.bench(name, { run = kernels[name] })
end

for name, run in pairs { read = "move", write = "move", copy = "move", cycle = "chase" } do
  bl.bench(name, {
    params = { size = "4KiB" },
    setup = kernels["prepare_" .. name],
    run = kernels[run],
    teardown = kernels.release,
  })
end
