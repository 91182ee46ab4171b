---@meta benchlab.core.text

local text = {}

---Valid UTF-8 without control characters, so that it can only be read, never obeyed.
---@param bytes string
---@return string
function text.printable(bytes) end

---@param line string
---@return integer cells on a terminal
function text.width(line) end

---Removes a byte-order mark, and converts to UTF-8 if it is UTF-16's. Nothing else is changed.
---@param bytes string
---@return string
function text.decode(bytes) end

---@param bytes string
---@return string literal quoted, and valid UTF-8
function text.json_string(bytes) end

---@param number number finite
---@return string digits the shortest that read back as the same number
function text.exact(number) end

---@param word string
---@param names string[]
---@return string advice "did you mean 'x'?", or a list when nothing is near
function text.suggest(word, names) end

---Turns CRLF and CR into "\n".
---@param lines string
---@return string
function text.with_line_feeds(lines) end

return text
