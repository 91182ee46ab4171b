-- Real traces, logs and results from other people's machines. They are not part of this
-- repository: BENCHLAB_TEST_DATA names their folder, and without it their tests are skipped.

local lfs = require "lfs"

local data = {}

data.root = os.getenv "BENCHLAB_TEST_DATA" or "../shared/data"

-- The paths under a folder of the data whose names match a pattern, sorted.
function data.list(folder, pattern)
  local paths = {}
  local function visit(path)
    for name in lfs.dir(path) do
      local entry = path .. "/" .. name
      if lfs.attributes(entry, "mode") ~= "directory" then
        paths[#paths + 1] = name:find(pattern) and entry or nil
      elseif not name:find "^%." then
        visit(entry)
      end
    end
  end
  if lfs.attributes(data.root .. "/" .. folder) then visit(data.root .. "/" .. folder) end
  table.sort(paths)
  return paths
end

-- Declares a test that is given the path of a file or folder of the data, if that is there.
function data.it(name, relative, test)
  local busted, path = require "busted", data.root .. "/" .. relative
  if not lfs.attributes(path) then
    return busted.pending(("%s (no %s; set BENCHLAB_TEST_DATA)"):format(name, relative))
  end
  busted.it(name, function()
    test(path)
  end)
end

return data
