---@meta benchlab.core.prompt

local prompt = {}

---@param history string? the file that keeps lines between runs
function prompt.open(history) end

---@param text string the prompt
---@param complete fun(line: string): string[], integer sorted candidates, and how much of them is typed
---@return string? line
---@return "interrupted"|"ended"|nil why_not
function prompt.read(text, complete) end

---Like `xpcall`, but Ctrl-C raises "interrupted" inside it.
---@param work function
---@param handler function
---@return boolean ok
---@return string? message
function prompt.call(work, handler) end

return prompt
