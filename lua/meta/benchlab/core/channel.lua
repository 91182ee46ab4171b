---@meta benchlab.core.channel

local channel = {}

---@class Channel
local Channel = {}

---@param message string
---@return boolean sent false when the other end has gone
function Channel:send(message) end

---@return string? message nil when the other end has gone
function Channel:receive() end

---@param timeout_ns number
---@return boolean ready false after the time-out, or when Ctrl-C breaks the wait
function Channel:wait(timeout_ns) end

function Channel:close() end

---@return Channel? ours
---@return file*|string theirs to be a worker's standard input; or else the message
function channel.open() end

---In a worker: takes the channel from standard input.
---@return Channel?
---@return string? message
function channel.adopt() end

return channel
