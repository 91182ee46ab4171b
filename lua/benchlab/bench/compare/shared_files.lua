-- Code that both sides of a comparison loaded from one file, and that was therefore not compared.

local files = require "benchlab.system.files"
local system = require "benchlab.core.os"

local shared_files = {}

---What lies here belongs to the system, and is meant to be the same on both sides.
local SYSTEM = { "^/lib", "^/bin/", "^/usr/", "^/nix/store/", "^%a:/[Ww][Ii][Nn][Dd][Oo][Ww][Ss]/" }

local MOST_NAMED = 3

---@param path string
---@return boolean
local function is_the_systems(path)
  for _, pattern in ipairs(SYSTEM) do
    if path:find(pattern) then return not path:find "^/usr/local/" end
  end
  return path == files.canonical(system.executable())
end

---@param paths string[]
---@return string
local function listed(paths)
  table.sort(paths)
  local more = #paths > MOST_NAMED and (" and %d more"):format(#paths - MOST_NAMED) or ""
  return table.concat(paths, ", ", 1, math.min(#paths, MOST_NAMED)) .. more
end

local SAME = "both sides loaded the same file, so a change in it is not measured: %s"
local FROM_WORKING_TREE = "both sides loaded the same file, from the working tree, so the old side"
  .. " is not the old revision: %s; build it with --build, and name it relative to the suite"

---A file of the working tree does no harm to the old side while the revision has it unchanged.
---@param result Compared
---@param inspections Inspection[] by side
---@param old SuiteOrigin
function shared_files.check(result, inspections, old)
  local in_new, same, misplaced = {}, {}, {}
  for _, path in ipairs(inspections[2].files) do
    in_new[path] = true
  end
  local tree = old.working_tree and old.working_tree .. "/"
  for _, list in ipairs { "files", "sources" } do
    for _, path in ipairs(inspections[1][list]) do
      if tree and path:sub(1, #tree) == tree and path:sub(1, #old.checkout) ~= old.checkout then
        local is_changed = files.read(path) ~= files.read(old.checkout .. path:sub(#tree))
        misplaced[#misplaced + 1] = is_changed and path or nil
      elseif in_new[path] and list == "files" and not is_the_systems(path) then
        same[#same + 1] = path
      end
    end
  end
  if same[1] then table.insert(result.warnings, SAME:format(listed(same))) end
  if misplaced[1] then
    table.insert(result.warnings, FROM_WORKING_TREE:format(listed(misplaced)))
    result.verdict, result.settle_ns = "inconclusive", nil
  end
end

return shared_files
