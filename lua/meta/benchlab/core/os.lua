---@meta benchlab.core.os

local system = {}

---@type "linux"|"windows"
system.platform = "linux"

---@return integer ns on the monotonic clock
function system.now() end

---@param stream file*
---@return integer? columns nil when the stream is not a terminal
function system.terminal_width(stream) end

---While caught, Ctrl-C only sets the flag that `interrupted` reads. Either way clears the flag.
---@param caught boolean
function system.catch_interrupt(caught) end

---@return boolean
function system.interrupted() end

---Renames over an existing file in one step.
---@param from string
---@param to string
---@return boolean? ok
---@return string? message
function system.replace(from, to) end

---@param path string
---@return string? absolute with links followed; nil when nothing is there
function system.resolve(path) end

---@return string path of the running program
function system.executable() end

return system
