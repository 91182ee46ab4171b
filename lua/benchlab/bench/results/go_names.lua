-- Names and units as Go's benchmark format spells them.

local text = require "benchlab.core.text"

local go_names = {}

---Every space that Go would split a line at, and that `text.printable` lets through.
local SPACES = { " ", "\u{A0}", "\u{1680}", "\xE2\x80[\x80-\x8A\xAF]", "\u{205F}", "\u{3000}" }

---@param word string
---@return string field that stays one field of one line
function go_names.field(word)
  word = text.printable((word:gsub("%s", "_")))
  for _, space in ipairs(SPACES) do
    word = word:gsub(space, "_")
  end
  return word
end

---@param name string
---@return string spelt as it follows "Benchmark"
function go_names.spell(name)
  return (go_names.field(name):gsub("^%l", string.upper))
end

---Spells each name once and for all. Two that Go would spell alike are told apart as Go does it.
---@return fun(name: string, procs: integer?): string
function go_names.speller()
  local spellings, taken = {}, {}
  return function(name, procs)
    if not spellings[name] then
      local spelt, repeats = go_names.spell(name), 0
      while taken[spelt] do
        repeats = repeats + 1
        spelt = ("%s#%02d"):format(go_names.spell(name), repeats)
      end
      spellings[name], taken[spelt] = spelt, true
    end
    -- A final -N is read as the number of CPUs, so a name such as UTF-8 needs a real one.
    procs = procs or spellings[name]:find "%-%d+$" and 1
    return spellings[name] .. (procs and "-" .. procs or "")
  end
end

local UNITS = {
  time = "ns/op",
  alloc_bytes = "B/op",
  allocs = "allocs/op",
  ["cpu-time"] = "cpu-ns/op",
  user_ns = "user-ns/op",
  system_ns = "sys-ns/op",
  peak_rss_bytes = "peak-RSS-bytes",
  ipc = "ipc",
}
local METRICS = {}
for metric, unit in pairs(UNITS) do
  METRICS[unit] = metric
end

---@param metric string "time", or the name of a counter
---@return string unit
function go_names.unit(metric)
  local is_unit = metric:find "/" and not METRICS[metric]
  return UNITS[metric] or go_names.field(metric) .. (is_unit and "" or "/op")
end

---@param unit string
---@return string metric
function go_names.metric(unit)
  return METRICS[unit] or (unit:gsub("/op$", ""))
end

---@param unit string
---@return boolean is_rate whether more of it is better
function go_names.is_rate(unit)
  return unit == "ipc" or unit:find "/s$" ~= nil
end

return go_names
