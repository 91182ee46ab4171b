local cli = require "tests.support.cli"
local scratch = require "tests.support.scratch"

describe("the command line", function()
  it("prints its version", function()
    assert.matches("^benchlab %d+%.%d+%.%d+\n$", cli.ok { "--version" })
  end)

  it("lists every command, and each has --help", function()
    local listing = cli.ok { "--help" }
    for _, group in ipairs(require "benchlab.cli.index") do
      for _, entry in ipairs(group) do
        assert.equal(not entry.hidden, listing:find("  " .. entry.name .. " ", 1, true) ~= nil)
        local words = {}
        for word in (entry.name .. " --help"):gmatch "%S+" do
          words[#words + 1] = word
        end
        assert.matches("^Usage: benchlab ", (cli.ok(words)))
      end
    end
  end)

  it("suggests the nearest command or option", function()
    assert.equal("unknown command 'lau' (did you mean 'lua'?)", cli.refusal { "lau" })
    assert.equal(
      "unknown option '--hepl' (did you mean '--help'?)",
      cli.refusal { "lua", "--hepl" }
    )
  end)

  it("takes a negative number for a value, and not for an option", function()
    assert.matches(
      "^%-%-from takes seconds since the start of the trace, not '%-1'",
      cli.refusal { "trace", "analyze", "game.etl", "--from", "-1" }
    )
    assert.matches("^%-%-warmup takes .* not '%-.5s'", cli.refusal { "run", "--warmup", "-.5s" })
    assert.matches("^%-%-memory takes .* not '%-2'", cli.refusal { "noise", "-m", "-2" })
    assert.matches(
      "^a negative number reads as an option: put %-%- before it",
      cli.refusal { "noise", "-5" }
    )
    local script = scratch.file("a.lua", "print(...)")
    assert.equal("--help\t-1\n", (cli.ok { "lua", script, "--help", "-1" }))
  end)

  it("runs a script with its arguments, and gives its error one line", function()
    local script = scratch.file("a.lua", "print(arg[1], ...)\nerror 'no'")
    local result = cli.run { "lua", script, "--flag" }
    assert.same(
      { status = 2, out = "--flag\t--flag\n", err = "benchlab: " .. script .. ":2: no\n" },
      result
    )
  end)
end)
