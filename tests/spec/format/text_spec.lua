local grid = require "benchlab.format.grid"
local text = require "benchlab.core.text"
local units = require "benchlab.format.units"

describe("text", function()
  it("suggests the nearest names, or lists them", function()
    local names = { "setup", "teardown", "game.exe" }
    assert.equal("did you mean 'setup'?", text.suggest("setpu", names))
    assert.equal("did you mean 'game.exe'?", text.suggest("game", names))
    assert.equal("try one of: setup, teardown, game.exe", text.suggest("xyzzy", names))
  end)

  it("aligns columns, and lets no control character through", function()
    local columns = { { label = "name" }, { label = "n", right = true } }
    assert.same(
      { "name   n", "日本  10", "\u{FFFD}[2J   2" },
      grid.lines(columns, { { "日本", "10" }, { "\27[2J", "2" } })
    )
  end)

  it("shows amounts with their units", function()
    assert.equal("999 ns", units.time(999))
    assert.equal("0.70 ns", units.time(0.7))
    assert.equal("1.00 ms", units.time(999999))
    assert.equal("125 s", units.time(125e9))
    assert.equal("32.0 KiB", units.bytes(32768))
    assert.equal("12.3 GB/s", units.rate(12.3e9, "B"))
    assert.equal("-123,456", units.count(-123456))
    assert.equal("1,234,567", units.count(1234567))
    assert.equal("12.5%", units.percent(0.125))
  end)
end)
