---@meta

---The trace, in a script that `benchlab trace query` runs.
---@type Trace
tr = nil
