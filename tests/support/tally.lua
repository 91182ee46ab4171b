-- busted's output handler: what failed or was skipped, then "N passed, N failed, N skipped".
-- The file that BENCHLAB_TALLY names adds that line up over several runs.

local LINE = "%d passed, %d failed, %d skipped\n"

local function add_to_tally(path, passed, failed, skipped)
  local earlier = require("benchlab.files").read(path) or LINE:format(0, 0, 0)
  local a, b, c = earlier:match "(%d+) passed, (%d+) failed, (%d+) skipped"
  require("benchlab.output").save(path, LINE:format(a + passed, b + failed, c + skipped))
end

local function show(label, results)
  for _, result in ipairs(results) do
    print(("%s: %s\n    %s"):format(label, result.name, tostring(result.message or "")))
  end
end

return function()
  local handler = require "busted.outputHandlers.base"()
  require("busted").subscribe({ "exit" }, function()
    show("skipped", handler.pendings)
    show("FAILED", handler.failures)
    show("ERROR", handler.errors)
    local failed = handler.failuresCount + handler.errorsCount
    io.write(LINE:format(handler.successesCount, failed, handler.pendingsCount))
    local tally = os.getenv "BENCHLAB_TALLY"
    if tally then add_to_tally(tally, handler.successesCount, failed, handler.pendingsCount) end
    require("tests.support.scratch").remove_all()
    return nil, true
  end)
  return handler
end
