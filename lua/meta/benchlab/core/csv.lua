---@meta benchlab.core.csv

---@class CsvLayout
---@field separator string
---@field decimal_mark string settles only what could be either, such as 1,234
---@field first_line integer?
---@field unquoted_names integer? the column whose names can hold the separator unquoted

local csv = { MOST_COLUMNS = 1024, LONGEST_LINE = 65536 }

---@param text string|fun(): string? the rows, without the header; or some whole lines at each call
---@param layout CsvLayout
---@param kinds ("skip"|"number"|"text")[] for each column
---@return Table? rows with the columns c1, c2 and so on, and each row's `line` and number of `cells`
---@return table<integer, { count: integer, line: integer }> strange cells that are no numbers, by column;
---without rows, a message that begins with a line's number
function csv.read(text, layout, kinds) end

return csv
