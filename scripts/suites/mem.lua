-- The bandwidth of one core, from the first cache out to main memory. Each setup picks the fastest
-- vector loop for its size on this processor. A copy counts the bytes copied, once.

local bl = require "benchlab"

local kernels = bl.kernels

---@param name string
---@param setup userdata
---@param sizes string[]
local function bandwidth(name, setup, sizes)
  bl.bench(name, {
    params = { size = sizes },
    setup = setup,
    run = kernels.move,
    teardown = kernels.release,
    work = function(p)
      return { bytes = bl.amount(p.size) }
    end,
  })
end

bandwidth("mem/read", kernels.prepare_read, { "32KiB", "1MiB", "32MiB", "256MiB" })
bandwidth("mem/write", kernels.prepare_write, { "32KiB", "1MiB", "32MiB", "256MiB" })
bandwidth("mem/copy", kernels.prepare_copy, { "1MiB", "256MiB" })
