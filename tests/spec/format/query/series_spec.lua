local engine = require "benchlab.core.table"
local series = require "benchlab.core.series"

require "benchlab.format.query"

local function column(values, count)
  return engine.from_columns({ { name = "x", values = values } }, count or #values)
end

describe("a packed column", function()
  it("gives back exactly what went in", function()
    math.randomseed(7)
    local makers = {
      function()
        return 5
      end,
      function(i)
        return 1000 * (7 * i + math.random(-3, 3))
      end,
      function()
        return math.random(0) >> 1 >> math.random(0, 12)
      end,
      function(i)
        return i % 2 * ((1 << 54) - 2) - (1 << 53) + 1
      end,
      function()
        return math.random(-99999, 99999) / 1000
      end,
      function()
        return math.random() * 10.0 ^ math.random(-300, 300)
      end,
      function(i)
        return i % 700 == 0 and math.huge or -i / 8
      end,
    }
    for bits = 1, 55, 3 do
      makers[#makers + 1] = function()
        return math.random(1 << bits) - (1 << bits - 1)
      end
    end
    for _, make in ipairs(makers) do
      for _, share_of_nil in ipairs { 0, 0.1, 0.999 } do
        local values, count = {}, math.random(1500, 2600)
        for i = 1, count do
          values[i] = math.random() >= share_of_nil and make(i) or nil
        end
        local packed = series.select(column(values, count), "x = true and x")
        assert.same(values, packed:values "x")
        assert.equal(values[count], packed[count].x)
        assert.same(column(values, count):sort "x":values "x", packed:sort "x":values "x")
      end
    end
  end)
end)

describe("a series", function()
  it("links each row to the nearest with another value", function()
    local rows = column({ 1, 2, 2, nil, 2, 5 }, 6)
    assert.same(
      { { nil, 1, 1, 1, 1, 2 }, { 2, 5, 5, 5, 5 } },
      { series.link(rows, "x"):values "before.x, after.x" }
    )
    assert.same({ nil, 1, 2, 2, nil, 2 }, series.link(rows):values "before.x")
    assert.has_error(function()
      series.link(rows:where "x > 1")
    end)
  end)

  it("lays lengths end to end", function()
    assert.same({ 0, 3, 7 }, series.lay_out(column { 3, 4, 5 }, "x"):values "ts")
  end)
end)

describe("percentiles", function()
  it("of expressions that are nearly the same stay apart", function()
    local figures = { column({ 1, 2, 3 }):value "p50(x * 2), p50(x * 3), p50(x + 2), p100(x * 2)" }
    assert.same({ 4, 6, 4, 6 }, figures)
  end)
end)
