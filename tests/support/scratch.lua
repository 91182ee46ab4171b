-- Files and folders that last until the tests end.

local files = require "benchlab.system.files"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local system = require "benchlab.core.os"

local scratch = {}

-- Where addresses are not randomised, processes that start together draw the same random numbers.
local unique = (math.random(0) ~ system.now()) & 0xFFFFFFFF
local root = ("%s/benchlab-test-%08x"):format(os.getenv "TMPDIR" or "/tmp", unique)
local made = 0

-- A new folder, holding the files given as { ["relative/path"] = content }.
function scratch.folder(contents)
  made = made + 1
  local folder = root .. "/" .. made
  assert(files.make_folder(folder))
  for name, content in pairs(contents or {}) do
    assert(files.make_folder((files.split(folder .. "/" .. name))))
    output.save(folder .. "/" .. name, content)
  end
  return folder
end

-- The path of a file in a new folder. Without content, nothing is there yet.
function scratch.file(name, content)
  return scratch.folder { [name] = content } .. "/" .. name
end

-- What a folder holds, sorted.
function scratch.names_in(folder)
  local names = {}
  for name in lfs.dir(folder) do
    names[#names + 1] = not name:find "^%.%.?$" and name or nil
  end
  table.sort(names)
  return names
end

function scratch.remove_all()
  files.remove(root)
end

return scratch
