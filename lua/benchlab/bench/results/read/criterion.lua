-- A folder of Criterion.rs. Of each benchmark's runs, `new` is read, unless the folder that was
-- named is itself one run, such as `.../base`.

local json = require "benchlab.format.json"
local lfs = require "lfs"
local set = require "benchlab.bench.results.set"

local DEEPEST = 8

---The unit of each kind of throughput, and its amount when one is done in a nanosecond.
local RATES = {
  Bytes = { "MB/s", 1e3 },
  BytesDecimal = { "MB/s", 1e3 },
  Bits = { "MB/s", 1e3 / 8 },
  Elements = { "items/s", 1e9 },
}

---@param folder string
---@return boolean
local function is_run(folder)
  return lfs.attributes(folder .. "/sample.json", "mode") == "file"
end

---@param folder string
---@param depth integer
---@param runs string[]
---@return string[] runs
local function find_runs(folder, depth, runs)
  if is_run(folder .. "/new") then runs[#runs + 1] = folder .. "/new" end
  local names = {}
  pcall(function()
    for name in lfs.dir(folder) do
      local is_folder = lfs.symlinkattributes(folder .. "/" .. name, "mode") == "directory"
      names[#names + 1] = is_folder and name ~= "." and name ~= ".." and name or nil
    end
  end)
  table.sort(names)
  for _, name in ipairs(depth < DEEPEST and names or {}) do
    find_runs(folder .. "/" .. name, depth + 1, runs)
  end
  return runs
end

---@param into ResultSet whose path is that of the run's sample.json
---@param run string
local function read_run(into, run)
  local samples, message = json.read(into.path)
  local about, reason = json.read(run .. "/benchmark.json")
  if message or reason then return table.insert(into.warnings, message or reason) end
  samples, about = set.table(samples), set.table(about)
  local counts, times =
    set.table(samples.iters or samples[1]), set.table(samples.times or samples[2])
  if type(about.full_id) ~= "string" or #counts ~= #times or #counts == 0 then
    return into:warn(1, "this is not a run of Criterion, and is left out")
  end
  local name = into:unique(1, about.full_id)
  local kind, amount = next(set.table(about.throughput))
  local rate = type(amount) == "number" and RATES[kind]
  for i, count in ipairs(counts) do
    local ns = type(count) == "number" and type(times[i]) == "number" and times[i] / count
    local sample = { name = name, iterations = count, "ns/op", ns }
    if rate and ns and ns > 0 then
      sample[3], sample[4] = rate[1], amount * rate[2] / ns
    end
    into:add(1, sample)
  end
end

---@param into ResultSet
---@return string? problem
return function(into)
  local folder = into.path
  local runs = is_run(folder) and { folder } or find_runs(folder, 1, {})
  if not runs[1] then
    return ("%s is a folder without Criterion's results; name target/criterion, or a file"):format(
      folder
    )
  end
  for _, run in ipairs(runs) do
    into.path = run .. "/sample.json"
    read_run(into, run)
  end
  into.path = folder
  return nil
end
