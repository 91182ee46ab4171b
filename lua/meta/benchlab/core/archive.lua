---@meta benchlab.core.archive

---Closing or collecting it closes the file.
---@class GzipReader
local Gzip = {}

---@return string? piece nil at the end
---@return string? damage
function Gzip:read() end

---@return integer? bytes of the file that were used so far; nil past 2 GiB on Windows
function Gzip:offset() end

---@class ZipEntry
---@field name string
---@field place integer
---@field size number as the archive claims; no more than that is ever read
---@field packed_size number
---@field is_encrypted boolean
---@field is_supported boolean whether it is stored or deflated

---Closing or collecting it closes the file.
---@class ZipReader
local Zip = {}

---@param most integer
---@return ZipEntry[]?
---@return string? damage
function Zip:entries(most) end

---@param place integer of the entry that `read` is to give
---@return boolean? ok
---@return string? damage
function Zip:start(place) end

---@return string? piece nil at the entry's end
---@return string? damage
function Zip:read() end

local archive = {}

---@param path string
---@return GzipReader?
---@return string? reason
function archive.open_gzip(path) end

---@param path string
---@return ZipReader?
---@return string? damage
function archive.open_zip(path) end

return archive
