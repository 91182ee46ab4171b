-- Declares an option that takes a value.

---@param parser table
---@param spelling string such as "--samples N"
---@param help string
---@param converter (fun(option: string, ...: any): Converter)?
---@param ... any for the converter
---@return table option
return function(parser, spelling, help, converter, ...)
  local names, value = spelling:match "^(.*) (%S+)$"
  local option = parser:option(names, help):argname(value)
  return converter and option:convert(converter(names:match "%S+$", ...)) or option
end
