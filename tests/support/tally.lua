-- busted's output handler. It shows what failed or was skipped. It adds "N passed, N failed,
-- N skipped" to the file that BENCHLAB_TALLY names, or else prints that too.

local function show(label, results)
  local run = (os.getenv "BENCHLAB_TALLY" or ""):match "[^/]+$"
  for _, result in ipairs(results) do
    print(("%s%s: %s"):format(label, run and " (" .. run .. ")" or "", result.name))
    if result.message then print("    " .. tostring(result.message)) end
  end
end

return function()
  local handler = require "busted.outputHandlers.base"()
  require("busted").subscribe({ "exit" }, function()
    show("skipped", handler.pendings)
    show("FAILED", handler.failures)
    show("ERROR", handler.errors)
    local line = ("%d passed, %d failed, %d skipped\n"):format(
      handler.successesCount,
      handler.failuresCount + handler.errorsCount,
      handler.pendingsCount
    )
    local path = os.getenv "BENCHLAB_TALLY"
    local tally <close> = path and assert(io.open(path, "ab"))
    assert((tally or io.stdout):write(line))
    require("tests.support.scratch").remove_all()
    return nil, true
  end)
  return handler
end
