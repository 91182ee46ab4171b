---@meta benchlab.core.counters

local counters = {}

---A source of one or more running totals, for `Sampler:count`.
---@class Counter
local Counter = {}

function Counter:close() end

---@return Counter
function counters.cpu_time() end

---@return Counter?
---@return string? reason
function counters.jemalloc() end

---Bytes, then allocations. They advance only while they are watched.
---@return Counter
function counters.allocations() end

---@param on boolean?
function counters.watch_allocations(on) end

---One total for each event, read as a group.
---@param ... string
---@return Counter?
---@return string? reason
function counters.events(...) end

---@return string[]
function counters.event_names() end

return counters
