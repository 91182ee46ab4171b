-- benchlab info: the machine, its caches and its clocks.

local add = require "benchlab.cli.options.add"
local core = require "benchlab.core.machine"
local grid = require "benchlab.format.grid"
local json = require "benchlab.format.json"
local machine = require "benchlab.bench.machine"
local output = require "benchlab.system.output"
local units = require "benchlab.format.units"

---@param environment Environment|{ counter_frequency_hz: number }
---@return string[][]
local function rows_of(environment)
  local rows = {
    { "CPU", environment.cpu },
    {
      "logical CPUs",
      ("%d (allowed: %s)"):format(environment.logical_cpus, machine.allowed_text()),
    },
    { "system", ("%s %s, %s"):format(environment.os, environment.kernel or "", environment.arch) },
    { "frequency governor", environment.governor or "not known" },
  }
  for _, cache in ipairs(environment.caches) do
    local lines = cache.line_bytes and (", lines of %d bytes"):format(cache.line_bytes) or ""
    rows[#rows + 1] = {
      ("L%d %s cache"):format(cache.level, cache.kind:lower()),
      units.bytes(cache.bytes) .. lines,
    }
  end
  if not environment.caches[1] then rows[#rows + 1] = { "caches", "not known" } end
  local _, refusal = require("benchlab.core.counters").events "cycles"
  return table.move({
    { "clock step", units.time(environment.timer_resolution_ns) },
    { "cost of reading the clock", units.time(environment.timer_overhead_ns) },
    { "cycle counter frequency", ("%.1f MHz"):format(environment.counter_frequency_hz / 1e6) },
    { "hardware counters", refusal and "none: " .. refusal or "available" },
  }, 1, 4, #rows + 1, rows)
end

---@type Command
return {
  configure = function(parser)
    add(parser, "--json FILE", "Save it as JSON; - for standard output.")
  end,

  run = function(args)
    local environment = machine.environment(nil) --[[@as table]]
    environment.counter_frequency_hz = core.tick_frequency()
    if args.json then output.save(args.json, json.encode(environment)) end
    if args.json == "-" then return end
    output.write(table.concat(grid.lines({ {}, {} }, rows_of(environment)), "\n"), "\n")
  end,
}
