---@meta benchlab.core.native

local native = {}

---@param path string
---@return lightuserdata? library
---@return string? message
function native.open(path) end

---@param library lightuserdata
---@param name string
---@return userdata? hook
function native.find(library, name) end

---@param value any
---@return boolean
function native.is_hook(value) end

---@param bytes string
---@return string digits sixteen, in hexadecimal
function native.fingerprint(bytes) end

---Looks at files without reading them.
---@param paths string each with "\n" after it
---@return string fingerprint which changes when one of them does, or comes, or goes
---@return integer newest when the last of them changed, in ns since 1970
function native.stamp(paths) end

---Bytes for native hooks, aligned to 64. Offsets start at 0, and `#` gives the size.
---@class Buffer
local Buffer = {}

---@param offset integer?
---@param count integer? all the rest when nil
---@return string
function Buffer:read(offset, count) end

---@param offset integer
---@param bytes string
---@return Buffer self
function Buffer:write(offset, bytes) end

---@param content integer|string a number of zeros, or bytes to copy
---@return Buffer
function native.buffer(content) end

---@type table<string, userdata>
native.kernels = {}

native.suffix = ".so"

return native
