local cli = require "tests.support.cli"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local NO_SUCH_GAME =
  "warning: 'demo-gmae.exe' matches no value of process.name (did you mean 'demo-game.exe'?)"

-- The warnings of this kind from a run that succeeds, and its output.
local function warnings_of(arguments)
  local out, err = cli.ok(arguments)
  local found = {}
  for line in err:gmatch "[^\r\n]*matches no value[^\r\n]*" do
    found[#found + 1] = line
  end
  return found, out
end

local function query(...)
  return warnings_of { "trace", "query", traces.demo(), ... }
end

describe("a string that matches no value of its column", function()
  it("gets one warning with the nearest value, and the query its result", function()
    local typo = [[#tr.frames:where "process.name == 'demo-gmae.exe'"]]
    assert.same({ { NO_SUCH_GAME }, "0\t0\n" }, { query("-e", typo .. ", " .. typo) })
  end)

  it("is noticed on either side, with ~=, and in any method", function()
    assert.same(
      { "warning: 'runing' matches no value of state (did you mean 'running'?)" },
      (query("-e", [[tr.states:value "count('runing' ~= state)"]]))
    )
  end)

  it("is noticed at the prompt, in scripts, and in a shipped query's argument", function()
    local code = 'tr.frames:where("process.name == $exe", { exe = "demo-gmae.exe" })'
    assert.same({ NO_SUCH_GAME }, (warnings_of { "-i", traces.demo(), input = code .. "\n" }))
    assert.same({ NO_SUCH_GAME }, (query(scratch.file("mine.lua", "return " .. code))))
    local script = scratch.file("own.lua", 'local tr = require("benchlab").open(...); ' .. code)
    assert.same({ NO_SUCH_GAME }, (warnings_of { "lua", script, traces.demo() }))
    assert.same({ NO_SUCH_GAME }, (query("wakers", "demo-gmae.exe")))
  end)

  it("is no mistake when an earlier step only left that value out", function()
    local running = [[tr.states:where "state == 'running'":during(tr.frames[1])]]
    assert.same({}, (query("-e", running .. [[:where "state == 'waiting'"]])))
  end)

  it("passes in rules and layouts, and in the text of shipped queries", function()
    assert.same({}, (query("-e", "tr.hitches, tr:explain(tr.hitches[1])")))
    assert.same({}, (warnings_of { "trace", "analyze", traces.demo(), "--no-presentmon" }))
    local no_waits = traces.file(function(w)
      w:switch(0, 1000, 0, 1, traces.READY, 0)
      w:switch(0, 2000, 1, 0, traces.TERMINATED, 0)
    end)
    assert.same({}, (warnings_of { "trace", "query", no_waits, "wakers" }))
  end)
end)
