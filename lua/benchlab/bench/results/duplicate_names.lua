-- Finds benchmarks that only their position tells apart. They cannot be paired with another file's.

local duplicate_names = {}

duplicate_names.WARNING =
  "several benchmarks have this name, so these may not be the same one; rename them"

---How Go numbers a repeated part of a name, and `convert` too. An empty part starts at #00.
local NUMBER = "#%d%d+%f[/\0]"

---@param record ResultRecord
---@param name string
---@return string
local function in_package(record, name)
  return (record.config.values.pkg or "") .. "\n" .. name
end

---@param from ResultSet
---@return table<ResultRecord, true>
function duplicate_names.of(from)
  local found, numbered = {}, {}
  for _, record in ipairs(from.records) do
    found[record] = from.shared_names[record.name]
    if record.name:find("#", 1, true) then numbered[#numbered + 1] = record end
  end
  if not numbered[1] then return found end

  local present, shared = {}, {}
  for _, record in ipairs(from.records) do
    present[in_package(record, record.name)] = true
  end
  for _, record in ipairs(numbered) do
    local own = in_package(record, record.name)
    for _, number in ipairs { "", "#00" } do
      local first = in_package(record, (record.name:gsub(NUMBER, number)))
      if first ~= own and present[first] then
        shared[first], shared[own] = true, true
      end
    end
  end
  for _, record in ipairs(from.records) do
    found[record] = found[record] or shared[in_package(record, record.name)]
  end
  return found
end

return duplicate_names
