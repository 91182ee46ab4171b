-- Loads the target that BENCHLAB_FUZZ names, writes its seeds into its folder under
-- BENCHLAB_FUZZ_FOLDER, and returns the function that tries one input.

package.path = "./?.lua"
package.loaded["tests.fuzz.natives"] = ...

local files = require "benchlab.system.files"
local harness = require "tests.fuzz.harness"
local output = require "benchlab.system.output"

local name = assert(os.getenv "BENCHLAB_FUZZ", "set BENCHLAB_FUZZ, or use 'make fuzz'")
harness.folder = ("%s/%s"):format(os.getenv "BENCHLAB_FUZZ_FOLDER", name)
assert(files.make_folder(harness.folder .. "/corpus"))

local target = require("tests.fuzz.targets." .. name)
for i, seed in ipairs(target.seeds()) do
  output.save(("%s/corpus/seed-%d"):format(harness.folder, i), seed)
end
require("tests.support.scratch").remove_all()
if target.is_lua then require("tests.fuzz.natives").watch_lines() end

return function(bytes)
  local ok, message = xpcall(target.try, debug.traceback, bytes)
  if not ok then error(message, 0) end
end
