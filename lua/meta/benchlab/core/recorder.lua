---@meta benchlab.core.recorder

local recorder = {}

---@return boolean elevated this process is root's, or an elevated administrator's
function recorder.is_elevated() end

---@param folder string
---@return integer? bytes
function recorder.free_bytes(folder) end

---While on, Ctrl-C and other requests to end the process are only noted.
---@param on boolean
function recorder.defer_stop(on) end

---@return boolean
function recorder.stop_requested() end

---@param milliseconds integer
---@param for_enter boolean?
---@return boolean entered a line arrived on standard input
function recorder.pause(milliseconds, for_enter) end

---@class OpenWatch
local OpenWatch = {}

---@param visit fun(descriptor: integer) for each file opened since the last call; it is then closed
function OpenWatch:each(visit) end

function OpenWatch:close() end

---@param folders string[] one in each file system to watch
---@return OpenWatch? watch nil but for Linux's root
function recorder.watch_opens(folders) end

return recorder
