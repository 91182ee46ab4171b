-- A neighbour that will not hold still: it computes, sweeps memory and sleeps, in random bursts.

local process = require "benchlab.system.process"
local system = require "benchlab.core.os"

local block = ("x"):rep(8 << 20)

local function compute()
  for _ = 1, 10000 do
    math.random()
  end
end

local function sweep()
  block = block:sub(2) .. "x"
end

while true do
  local burst_ms, choice = math.random(5, 200), math.random(5)
  local ends = system.now() + burst_ms * 1e6
  if choice == 1 then process.run { "sleep", tostring(burst_ms / 1000) } end
  while system.now() < ends do
    (choice <= 3 and compute or sweep)()
  end
end
