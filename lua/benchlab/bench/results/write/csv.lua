-- Writes a run as CSV: a line for each sample of each counter, time among them.

local engine = require "benchlab.core.table"
local failure = require "benchlab.system.failure"
local fields = require "benchlab.format.fields"
local text = require "benchlab.core.text"

local csv = {}

---A name as a field that stays on one line.
---@param word string
---@param delimiter string
---@return string
function csv.text(word, delimiter)
  return engine.csv_field(text.printable(word), delimiter)
end

---@param write Write
---@param _ BenchReport
---@param args { delimiter: string }
---@return RunWriter
function csv.writer(write, _, args)
  local delimiter = args.delimiter == "\\t" and "\t" or args.delimiter
  if delimiter == "" or delimiter:find '[%w."\r\n+-]' then
    failure.raise("--delimiter cannot be '%s'; try , or ; or \\t", delimiter)
  end
  write(table.concat({ "name", "counter", "iterations", "total" }, delimiter), "\n")

  local function write_counter(name, counter, iterations, values)
    local start = table.concat(
      { csv.text(name, delimiter), csv.text(counter, delimiter), iterations, "" },
      delimiter
    )
    for _, value in ipairs(values) do
      -- Fifteen digits undo the rounding of the division by the iterations.
      write(start, text.exact(tonumber(("%.14e"):format(value * iterations)) or 0), "\n")
    end
  end
  return {
    result = function(result)
      write_counter(result.name, "time", result.iters_per_sample, result.samples_ns)
      for _, counter in ipairs(fields.names(result.counter_samples)) do
        local sampled = result.counter_samples[counter]
        if counter ~= "time" then
          write_counter(result.name, counter, sampled.iterations, sampled.values)
        end
      end
    end,
  }
end

return csv
