-- Names for hyperfine's entries. One command can be run with parameters that it does not show, as
-- when only `--prepare` uses them, so those are added to its name: `pack/level=6`.

local fields = require "benchlab.format.fields"
local set = require "benchlab.bench.results.set"

local hyperfine_names = {}

---So few letters turn up inside other words by chance.
local SHORT_WORD = 2

---@param name string
---@param value string
---@return string? rest the name without the value; nil if it has it only as 1024 has 2
local function without(name, value)
  local joined = #value <= SHORT_WORD and { "^%d%d$", "^%a%a$" } or { "^%d%d$" }
  local from, to = name:find(value, 1, true)
  while from and to do
    local is_whole = true
    for _, pattern in ipairs(joined) do
      is_whole = is_whole
        and not (from > 1 and name:sub(from - 1, from):find(pattern))
        and not name:sub(to, to + 1):find(pattern)
    end
    if is_whole then return name:sub(1, from - 1) .. "\0" .. name:sub(to + 1) end
    from, to = name:find(value, from + 1, true)
  end
  return nil
end

---@param entry table
---@return string short with the parameters that it does not show
---@return string full with all that is known of it
local function names_of(entry)
  local short = type(entry.name) == "string" and entry.name or entry.command
  local full = short == entry.command and short or ("%s (%s)"):format(short, entry.command)
  local unclaimed, parameters = short, set.table(entry.parameters)
  for _, key in ipairs(fields.names(parameters)) do
    local value = set.table(parameters[key]).value or parameters[key]
    if type(value) == "number" then value = ("%.15g"):format(value) end
    if type(value) == "string" then
      local part = "/" .. key .. "=" .. value
      local rest = value == "" and unclaimed or without(unclaimed, value)
      short, full, unclaimed = rest and short or short .. part, full .. part, rest or unclaimed
    end
  end
  return short, full
end

---A name depends on its entry alone, unless two different entries would then share one.
---@param entries any[]
---@return table<integer, string> names of those that have a command
function hyperfine_names.of(entries)
  local names, full_names, meanings, clashes = {}, {}, {}, {}
  for i, entry in ipairs(entries) do
    if type(set.table(entry).command) == "string" then
      local short, full = names_of(entry)
      names[i], full_names[i], meanings[short] = short, full, meanings[short] or full
      clashes[short] = clashes[short] or meanings[short] ~= full
    end
  end
  for i, short in pairs(names) do
    if clashes[short] then names[i] = full_names[i] end
  end
  return names
end

return hyperfine_names
