---@meta benchlab.core.series

local series = {}

---As `rows:select`, but what it computes is packed: a few bits a value, and slower to read.
---@param rows Table
---@param columns string
---@param bindings table?
---@return Table
function series.select(rows, columns, bindings) end

---Adds the references `before` and `after`, to the nearest rows with another value in a column.
---@param rows Table as `series.select` gives
---@param column string? without one, they are to the rows on either side
---@return Table
function series.link(rows, column) end

---Adds `ts`, so that the rows follow one another from 0.
---@param rows Table as `series.select` gives
---@param lengths string a column of integers
---@return Table
function series.lay_out(rows, lengths) end

return series
