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

---These are only on Windows.
---@param library string a DLL of the system's, or the path of a stand-in
---@return Etw?
---@return string? message
function recorder.open_etw(library) end

---Turns on the privilege that sampling needs.
function recorder.allow_sampling() end

---@param drive string such as "C:"
---@return string? path as the kernel spells it
function recorder.device_of(drive) end

---Presents to a hidden window.
---@return boolean done
function recorder.present() end

---@alias ListedProcess { parent: integer, name: string }

---@return table<integer, ListedProcess> processes by pid
function recorder.processes() end

---From now on Ctrl+Shift and that function key ask for a clip, which `clip_requested` tells.
---@param function_key integer
---@return boolean registered false if another program has it
function recorder.register_hotkey(function_key) end

---The rest is only on Linux, but for `use_little_memory`, `run_when_idle` and `clip_requested`.
---@param bytes string
---@return string? path that this process can run
---@return string? message
function recorder.program_in_memory(bytes) end

---Gives up root for good, and puts back what sudo changed in the environment.
---@param uid integer
---@param gid integer
---@param name string?
---@param home string?
---@return boolean? done
---@return string? message
function recorder.become(uid, gid, name, home) end

---From now on SIGUSR1 asks for a clip.
---@param game integer? the process that gets the signals that would end this one
function recorder.pass_signals_to(game) end

---Has this process keep little memory, for the game's sake.
function recorder.use_little_memory() end

---Has a process run only on a CPU that nothing else wants.
---@param pid integer? by default this one
function recorder.run_when_idle(pid) end

---Sleeps until `due`. A frame that begins meanwhile puts that off, to `patience` after its start.
---@param log file* the hooks'
---@param room integer for entries
---@param due integer
---@param patience integer
---@param latest integer when it returns in any case
function recorder.await_late_frame(log, room, due, patience, latest) end

---@return boolean requested since the last call
function recorder.clip_requested() end

---@class RecordingState
---@field has_begun boolean
---@field has_ended boolean
---@field is_writing boolean
---@field from integer what the latest file covers so far
---@field to integer
---@field bytes integer
---@field problem string? which ended that file

---@class Recording
local Recording = {}

function Recording:start() end

---@param path string
---@param head string
---@param trailer string
---@param from integer? a clip's start
---@return boolean? done
---@return string? message
function Recording:write(path, head, trailer, from) end

---@param to integer
---@param may_move boolean?
function Recording:end_clip(to, may_move) end

---@return RecordingState
function Recording:state() end

---@param pid integer
---@param tid integer
---@param kernel_address integer? of the function that it waits in
---@param unwinder Unwinder? that knows the process, if its calls may go on in a second stack
---@return boolean copied
function Recording:copy_wait(pid, tid, kernel_address, unwinder) end

function Recording:stop() end

---@param channel Channel to a helper whose events are open
---@param uses table<integer, string> by id: "plain", "copy", "switch" or "wait"
---@param makes_clips boolean
---@return Recording
function recorder.new_recording(channel, uses, makes_clips) end

return recorder
