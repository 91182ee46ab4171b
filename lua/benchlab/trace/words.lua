-- What the recorded system calls things.

---@class Words
---@field system "windows"|"linux"
---@field dpc string deferred interrupt work
---@field isr string an interrupt's handler
---@field interrupts string both

local WINDOWS = { system = "windows", dpc = "DPC", isr = "ISR", interrupts = "DPCs and ISRs" }
local LINUX = { system = "linux", dpc = "softirq", isr = "IRQ", interrupts = "interrupts" }

---@param info TraceInfo
---@return Words
return function(info)
  return info.format == "perf" and LINUX or WINDOWS
end
