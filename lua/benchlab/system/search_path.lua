-- The folders of PATH. Relative ones are left out, so that nothing is run merely because it lies in
-- the current folder.

local system = require "benchlab.core.os"

---@return string[]
return function()
  local folders = {}
  for entry in (os.getenv "PATH" or ""):gmatch(system.platform == "windows" and "[^;]+" or "[^:]+") do
    local folder = entry:match '^"(.*)"$' or entry
    folders[#folders + 1] = folder:find "^%a?:?[/\\]" and folder or nil
  end
  return folders
end
