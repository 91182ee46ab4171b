-- Which counters a case wants, and how they are shared out among its passes.

local core = require "benchlab.core.counters"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"

local counters = {}

---@alias CounterSource "time"|"cpu"|"jemalloc"|"allocations"|"event"

---@type table<string, CounterSource>
local SOURCES = {
  time = "time",
  ["cpu-time"] = "cpu",
  jemalloc_thread_allocated = "jemalloc",
  alloc_bytes = "allocations",
  allocs = "allocations",
}
for _, name in ipairs(core.event_names()) do
  SOURCES[name] = "event"
end

local OF_ALLOCATIONS = { "alloc_bytes", "allocs" }
counters.OF_COMMANDS = { "user_ns", "system_ns", "peak_rss_bytes" }

---@param name string
---@return string name without b63's prefix for perf events
function counters.plain(name)
  return (name:gsub("^lpe:", ""))
end

---@param name string
---@return CounterSource?
function counters.source(name)
  return SOURCES[name] or #name <= 17 and name:find "^r%x+$" and "event" or nil
end

---@param list table names, and hooks by name
---@return string? problem
function counters.problem(list)
  for key, value in pairs(list) do
    if type(key) == "string" then
      if SOURCES[key] then
        return ("the counter '%s' is built in; name yours otherwise"):format(key)
      end
    elseif type(value) ~= "string" then
      return "a counter of your own needs a name: counters = { compares = f }"
    elseif not counters.source(counters.plain(value)) then
      return fields.unknown("counter", value, fields.names(SOURCES))
    end
  end
  return nil
end

---Counters that are read together, around the same batches.
---@class Pass
---@field names string[] one for each total
---@field sources any[] for `Sampler:count`
---@field allocations boolean?

---Puts events in as few groups as fit the hardware. Each group needs a pass of its own, since
---counts that the kernel has scaled up from a share of the time are only estimates.
---@param names string[]
---@param open fun(...: string): Counter?, string?
---@return Pass[] groups
---@return table<string, string> refused the reason for each that cannot be counted at all
function counters.group(names, open)
  local groups, refused = {}, {}
  for _, name in ipairs(names) do
    local group = groups[#groups]
    local longer = { table.unpack(group and group.names or {}) }
    longer[#longer + 1] = name
    local together = group and open(table.unpack(longer))
    if together then
      group.sources[1]:close()
      group.names, group.sources = longer, { together }
    else
      local alone, reason = open(name)
      groups[#groups + 1] = alone and { names = { name }, sources = { alone } }
      refused[name] = reason
    end
  end
  return groups, refused
end

---The two parts of IPC go first, so that they share a group.
local FIRST = { cycles = 1, ["cpu-cycles"] = 1, instructions = 2 }

---@param wanted table<string, any>
---@return string[]
local function in_order(wanted)
  local names = fields.names(wanted)
  table.sort(names, function(a, b)
    local x, y = FIRST[a] or 3, FIRST[b] or 3
    return x < y or x == y and a < b
  end)
  return names
end

---@param lists table[] of names, and of hooks by name
---@return table<string, Hook|true> wanted a hook for each of the suite's own
local function merged(lists)
  local wanted = {}
  for _, list in ipairs(lists) do
    for key, value in pairs(list) do
      if type(key) == "string" then
        wanted[key] = value
      else
        wanted[counters.plain(value)] = wanted[counters.plain(value)] or true
      end
    end
  end
  return wanted
end

---@param case Case
---@param more string[] names besides the suite's
---@return table<string, Hook|true> wanted
function counters.of(case, more)
  return merged {
    case.benchmark.counters or case.suite.defaults.counters or {},
    more,
    case.kind == "command" and counters.OF_COMMANDS or {},
  }
end

---Raises unless the metric is built in, or is a counter of one of the cases.
---@param cases Case[]
---@param metric string
function counters.check_metric(cases, metric)
  if counters.source(metric) then return end
  local lists = { fields.names(SOURCES) }
  for i, case in ipairs(cases) do
    lists[i + 1] = counters.of(case, {})
  end
  local known = merged(lists)
  if not known[metric] then
    failure.raise(fields.unknown("--metric", metric, fields.names(known)))
  end
end

---@param wanted table<string, Hook|true>
---@param kind HookKind of the body
---@param reader fun(name: string, hook: Hook|true): any makes a source of one that is not built in
---@return Pass[] passes of which the first is the timed one
---@return table<string, string> refused
function counters.plan(wanted, kind, reader)
  local timed, events, refused, allocations = { names = {}, sources = {} }, {}, {}, nil
  local function add(name, source, reason)
    if not source then
      refused[name] = reason
    else
      table.insert(timed.names, name)
      table.insert(timed.sources, source)
    end
  end
  for _, name in ipairs(in_order(wanted)) do
    local source = wanted[name] == true and counters.source(name)
    if not source then
      add(name, reader(name, wanted[name]))
    elseif kind == "command" and (source == "allocations" or source == "jemalloc") then
      refused[name] = "a command allocates in its own process; see its peak_rss_bytes"
    elseif source == "allocations" then
      allocations = { names = OF_ALLOCATIONS, sources = { core.allocations() }, allocations = true }
    elseif source == "jemalloc" then
      add(name, core.jemalloc())
    elseif source == "event" then
      events[#events + 1] = name
    end
  end
  -- Later sources are read nearer to the body, so the ones that would count a reading come last.
  if wanted["cpu-time"] then add("cpu-time", core.cpu_time()) end
  local passes, unavailable = counters.group(events, core.events)
  for name, reason in pairs(unavailable) do
    refused[name] = reason
  end
  local first = passes[1] or { names = {}, sources = {} }
  table.move(first.names, 1, #first.names, #timed.names + 1, timed.names)
  table.insert(timed.sources, first.sources[1])
  passes[1] = timed
  passes[#passes + 1] = allocations
  return passes, refused
end

return counters
