-- Writes Go's benchmark format: one line a sample.

local fields = require "benchlab.format.fields"
local go_names = require "benchlab.bench.results.go_names"
local records = require "benchlab.bench.results.records"
local set = require "benchlab.bench.results.set"
local text = require "benchlab.core.text"

local go = {}

---@param value number
---@return string digits exact, and without an exponent for a whole number
local function digits(value)
  return text.exact(math.tointeger(value) or value)
end

---Writes the samples that a set has gained since the last call.
---@param write Write
---@param from ResultSet
---@return fun()
local function incremental_writer(write, from)
  local spell, written, config, described = go_names.speller(), 0, {}, {}

  local function describe(unit)
    local facts = from.unit_facts[unit]
      or unit ~= "MB/s" and go_names.is_rate(unit) and { better = "higher" }
    for _, key in ipairs(not described[unit] and fields.names(facts or {}) or {}) do
      write(text.printable(("Unit %s %s=%s"):format(go_names.field(unit), key, facts[key])), "\n")
    end
    described[unit] = true
  end

  ---@param record ResultRecord
  ---@param index integer
  local function write_sample(record, index)
    for _, key in ipairs(record.config.keys) do
      local value = record.config.values[key]
      if value ~= config[key] then write(text.printable(key .. ": " .. (value or "")), "\n") end
      config[key] = value
    end
    local name, cells = "Benchmark" .. spell(record.name, record.procs), {}
    for i, unit in ipairs(record.units) do
      describe(unit)
      cells[i] = digits(record.values[i][index]) .. " " .. go_names.field(unit)
    end
    for _, warning in ipairs(from.tool_warnings[set.full_name(record)] or {}) do
      write("# ", name, ": ", text.printable(warning), "\n")
    end
    from.tool_warnings[set.full_name(record)] = nil
    write(name, "\t", tostring(record.iterations[index]), "\t", table.concat(cells, "\t"), "\n")
  end

  local counts = {}
  return function()
    for i = written + 1, #from.order do
      local record = from.order[i]
      counts[record] = (counts[record] or 0) + 1
      write_sample(record, counts[record])
    end
    written = #from.order
  end
end

---@param write Write
---@param from ResultSet
function go.write(write, from)
  incremental_writer(write, from)()
end

---@param write Write
---@param report BenchReport
---@return RunWriter
function go.writer(write, report)
  local growing = set.new("", "benchlab")
  local catch_up = incremental_writer(write, growing)
  records.configure(growing, report.environment)
  -- As configuration, a seed would put every run in a table of its own.
  write(("# seed %d\n"):format(report.config.seed))
  return {
    result = function(result)
      records.add(growing, 0, result)
      catch_up()
    end,
  }
end

return go
