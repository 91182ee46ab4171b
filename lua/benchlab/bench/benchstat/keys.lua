-- What benchstat's keys stand for: `.name`, `.fullname`, `.file`, `/part` and configuration.

local fields = require "benchlab.format.fields"

local keys = {}

---A record, with what its keys need.
---@class StatSubject
---@field record ResultRecord
---@field name string without the number of CPUs
---@field file string
---@field input ResultSet
---@field has_namesake boolean?
---@field residue Projected? its values of the keys that nothing shows

---@param subject StatSubject
---@param left_out table<string, boolean>? keys that are shown elsewhere
---@return string
function keys.full_name(subject, left_out)
  left_out = left_out or {}
  local name = subject.name:gsub("(/[^/=]*)=[^/]*", function(key)
    return left_out[key] and "" or nil
  end)
  if left_out[".name"] then name = name:gsub("^[^/]*", "*") end
  local procs = not left_out["/gomaxprocs"] and subject.record.procs
  return procs and name .. "-" .. procs or name
end

---@param subject StatSubject
---@param key string
---@return string value "" when it has none
function keys.value(subject, key)
  if key == ".name" then return subject.name:match "^[^/]*" end
  if key == ".fullname" then return keys.full_name(subject) end
  if key == ".file" then return subject.file end
  if key == "/gomaxprocs" and subject.record.procs then return tostring(subject.record.procs) end
  if key:find "^/" then
    local _, equals = subject.name:find(key .. "=", 1, true)
    return equals and subject.name:match("[^/]*", equals + 1) or ""
  end
  return subject.record.config.values[key] or ""
end

---@param key string
---@return boolean
function keys.reads_name(key)
  return key == ".name" or key == ".fullname" or key:find "^/" ~= nil
end

---@param words StatScanner
---@param also string the one further dotted key that is allowed here
---@return string key
function keys.read(words, also)
  local key, known = words:word "a key", { ".name", ".fullname", ".file", also }
  for _, name in ipairs(known) do
    if key == name then return key end
  end
  if key:find "^%." then words:fail(fields.unknown("key", key, known)) end
  return key
end

return keys
