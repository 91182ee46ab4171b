-- Arithmetic. Latency is the time of one step that needs the result of the step before it.
-- Throughput runs eight such chains side by side, which a core can overlap.

local bl = require "benchlab"

local kernels = bl.kernels

bl.bench "cpu/int-latency" { run = kernels.int_latency, work = { steps = 1 } }
bl.bench "cpu/int-throughput" { run = kernels.int_throughput, work = { steps = 8 } }
bl.bench "cpu/fp-latency" { run = kernels.fp_latency, work = { steps = 1 } }
bl.bench "cpu/fp-throughput" { run = kernels.fp_throughput, work = { steps = 8 } }
