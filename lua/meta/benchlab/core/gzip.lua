---@meta benchlab.core.gzip

local gzip = {}

---@param bytes string
---@return string
function gzip.compress(bytes) end

return gzip
