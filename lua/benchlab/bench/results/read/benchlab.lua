-- Our own reports, and those of the Rust benchlab.

local records = require "benchlab.bench.results.records"
local set = require "benchlab.bench.results.set"

---@param into ResultSet
---@param source string
---@param document table
---@return string? problem
return function(into, source, document)
  if document.schema ~= 1 then
    return ("%s is not of schema 1; it may come from a later benchlab"):format(into.path)
  end
  into.report = document
  into:describe_machine(set.table(document.environment))
  records.configure(into, into.machine)
  local place_of, results = set.entry_places(source, "samples_ns"), set.table(document.results)
  for index, result in ipairs(results) do
    if type(set.table(result).name) == "string" and set.table(result.samples_ns)[1] then
      result.name = into:unique(place_of(index), result.name)
      records.add(into, place_of(index), result)
    else
      into:warn(place_of(index), "result %d has no name or no samples, and is left out", index)
    end
  end
  place_of = set.entry_places(source, "error")
  for index, failed in ipairs(set.table(document.failures)) do
    into:warn(place_of(index), "%s failed: %s", set.table(failed).name, set.table(failed).error)
  end
  return nil
end
