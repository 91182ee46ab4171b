-- The prompt at a real terminal.

local cli = require "tests.support.cli"
local converse = require("tests.support.console").converse
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

describe("the prompt", function()
  it("prints tables with units, completes, recalls, and survives Ctrl-C", function()
    local cache = scratch.folder()
    local status = converse(
      { "-i", traces.demo(), env = { XDG_CACHE_HOME = cache } },
      function(type_in, expect)
        local function enter(keys, pattern)
          expect "> "
          type_in(keys)
          expect(pattern)
        end
        enter("tr\n", "tr.frames +400")
        enter('tr.fra\t:so\t "-du\t"\n', "66%.%d ms.*the first 20 of 400 rows")
        enter('tr.frames:value "first(thread.proc\t.na\t)"\n', "\ndemo%-game.exe")
        enter("tr.s\t", "samples +span +stacks +states")
        type_in "\21 6 * 7\n"
        expect "\n42"
        enter("\16 + 1\n", "\n43")
        enter("tr.frames:where 'dru > 1'\n", "did you mean 'dur'")
        enter("for i = 1, 2 do\n", ">> ")
        type_in "x = i * 111 end; print(x)\n"
        expect "\n222"

        local forever =
          "tr.samples:where('$f(ts)', { f = function() print(11 * 11); while true do end end })\n"
        enter(forever, "\n121")
        type_in "\3"
        expect "cancelled"
        local long = "print(12 * 12); while true do tr.samples:group('ts', 'count()') end\n"
        enter(long, "\n144")
        type_in "\3"
        expect "cancelled"
        enter("#tr.frames\n", "\n400")
        enter("half typed", "half typed")
        type_in "\3"
        enter("exit\n", "exit")
      end
    )
    assert.equal(0, status)

    converse({ "-i", env = { XDG_CACHE_HOME = cache } }, function(type_in, expect)
      expect "> "
      type_in "\16\16"
      expect "#tr.frames"
      type_in "\21\4"
    end)
  end)

  it("reads lines from a pipe", function()
    local result =
      cli.run { "-i", traces.demo(), input = "local x = #tr.faults\nx + 1\nnope()\nx\n" }
    assert.same({ 2, "2\n1\n" }, { result.status, result.out })
  end)
end)

describe("colour", function()
  it("shows on a terminal, but never with NO_COLOR", function()
    for no_color, coloured in pairs { [""] = true, ["1"] = false } do
      converse(
        { "trace", "report", traces.demo(), env = { NO_COLOR = no_color } },
        function(_, expect)
          assert.equal(coloured, expect "The longest calls":find "\27%[" ~= nil)
        end
      )
    end
  end)
end)
