-- Turns module+offset into module!function, for the modules that will be shown.

local query = require "benchlab.format.query"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"

local symbols = {}

---Where the names for one kind of trace come from.
---@class SymbolSource
---@field open fun(trace: Trace, path: string[]): SymbolFinder

---Given a module's `name`, `path`, `build_id` and `symbol_file`. The message is for a file that is
---there but of no use; a plain absence has none.
---@alias SymbolFinder fun(module: table): Symbols?, string?

---By the format of the trace. A local source needs no network, and so no --symbols.
---@type table<string, { module: string, is_local: boolean? }>
local SOURCES = {
  etl = { module = "benchlab.trace.symbols.pdb" },
  perf = { module = "benchlab.trace.symbols.elf", is_local = true },
}

local MOST_LISTED = 6

---@return string[] list
---@return fun(word: string?) add which appends a word to it the first time only
local function distinct_words()
  local list, seen = {}, {}
  return list,
    function(word)
      if not word or seen[word] then return end
      list[#list + 1], seen[word] = word, true
    end
end

---@param trace Trace
---@param shown Table[] each with `module`, `stack` or both
---@return Table modules
local function modules_in(trace, shown)
  local names = {}
  local function add(rows)
    for row in rows:where "module":group "module":rows() do
      names[#names + 1] = { module = row.module }
    end
  end
  for _, rows in ipairs(shown) do
    for _, column in ipairs(rows:columns()) do
      if column.name == "module" then add(rows) end
      if column.name == "stack" then add(trace:unwind(rows:where "stack":group "stack")) end
    end
  end
  return query.table(names, "module"):group "module"
end

---@param names string[]
---@return string
local function listed(names)
  local rest = #names > MOST_LISTED and ", and others" or ""
  return table.concat(names, ", ", 1, math.min(#names, MOST_LISTED)) .. rest
end

---Does nothing unless the trace was opened with symbols, or its source is local.
---@param trace Trace
---@param shown (fun(): Table[])? the rows whose functions matter; all when nil
---@return string[] warnings
function symbols.name(trace, shown)
  local settings = trace.symbols
  local entry = SOURCES[trace.info.format]
  if not entry or not (settings.wanted or entry.is_local) then return {} end

  ---@type SymbolSource
  local source = require(entry.module)
  local locations = trace.core:table "locations"
  local builds = locations:where "image":group(
    "module, path = image.path, build_id = image.build_id, symbol_file = image.symbol_file",
    "uses = count()"
  )
  if shown then
    builds = builds:join(modules_in(trace, shown()), { as = "shown", on = "module" }):where "shown"
  end

  local find = source.open(trace, settings.path)
  local warnings, warn = distinct_words()
  local unnamed, note_unnamed = distinct_words()
  builds = builds:where("not $tried(module)", {
    tried = function(name)
      return settings.tried[name]
    end,
  })
  for row in builds:sort "-uses, module, path, build_id, symbol_file":rows() do
    settings.tried[row.module] = true
    local module = {
      name = row.module,
      path = row.path,
      build_id = row.build_id,
      symbol_file = row.symbol_file,
    }
    local found <close>, problem = find(module)
    if found then
      local same =
        "module == $name and (image.path or '') == $path and (image.build_id or '') == $id"
      local bindings = { name = module.name, path = module.path or "", id = module.build_id or "" }
      trace.core:name_functions(locations:where(same, bindings), found)
    else
      note_unnamed(module.name)
      warn(problem)
    end
  end
  terminal.progress(nil)

  if settings.wanted and #unnamed > 0 then
    warnings[#warnings + 1] = ("no symbols for %s, shown as module+offset: %s (see --symbol-path)"):format(
      units.counted(#unnamed, "module"),
      listed(unnamed)
    )
  end
  return warnings
end

return symbols
