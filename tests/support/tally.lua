-- busted's output handler: what failed or was skipped, then "N passed, N failed, N skipped".
-- That line is also added to the file that BENCHLAB_TALLY names.

local function show(label, results)
  for _, result in ipairs(results) do
    print(("%s: %s\n    %s"):format(label, result.name, tostring(result.message or "")))
  end
end

return function()
  local handler = require "busted.outputHandlers.base"()
  require("busted").subscribe({ "exit" }, function()
    print("== " .. require("tests.support.cli").path)
    show("skipped", handler.pendings)
    show("FAILED", handler.failures)
    show("ERROR", handler.errors)
    local line = ("%d passed, %d failed, %d skipped\n"):format(
      handler.successesCount,
      handler.failuresCount + handler.errorsCount,
      handler.pendingsCount
    )
    io.write(line)
    local path = os.getenv "BENCHLAB_TALLY"
    local tally <close> = path and assert(io.open(path, "ab"))
    if tally then tally:write(line) end
    require("tests.support.scratch").remove_all()
    return nil, true
  end)
  return handler
end
