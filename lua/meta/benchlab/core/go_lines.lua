---@meta benchlab.core.go_lines

local go_lines = {}

---@alias GoLineKind
---| "result" the sample is filled
---| "bad_count" the sample has its name, and the word is what stands in place of the iterations
---| "unpaired" the sample has its name; a value or a unit is missing
---| "bad_number" the sample has its name, and the word is the first value that is no number
---| "other" the word is the whole line

---After a result, `take_repeats` passes over the lines that differ from it only in their figures, and
---adds those to a record's lists. It stops at any that could deserve a warning.
---@param text string with "\n" line ends
---@param sample table filled anew as a ResultSample for each result
---@return fun(): integer, GoLineKind, string lines each with its number, its kind and a word
---@return fun(iterations: integer[], values: number[][]) take_repeats
function go_lines.open(text, sample) end

return go_lines
