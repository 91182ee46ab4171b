local json = require "benchlab.format.json"
local stats = require "benchlab.core.stats"

local answers = assert(json.read "tests/spec/bench/compare/answers/answers.json")

local function assert_close(expected, actual, what)
  assert.near(expected, actual, 1e-9 * math.abs(expected), what)
end

local function count_to(n)
  local values = {}
  for i = 1, n do
    values[i] = n + 1 - i
  end
  return values
end

describe("statistics", function()
  it("summarise as NumPy does, with and without trimming", function()
    for _, case in ipairs(answers.summaries) do
      for _, mode in ipairs { "keep", "trim", "trim-severe" } do
        local summary = stats.summary(case.values, mode)
        assert.same(case[mode].outliers, summary.outliers)
        for name, expected in pairs(case[mode]) do
          if name ~= "outliers" then assert_close(expected, summary[name], name) end
        end
      end
    end
  end)

  it("give SciPy's p for the U test, either way round", function()
    for _, case in ipairs(answers.u_tests) do
      assert_close(case.p, stats.u_test(case.a, case.b, case.exact))
      assert_close(case.p, stats.u_test(case.b, case.a, case.exact))
    end
    assert.equal(1, stats.u_test({ 3, 3 }, { 3, 3, 3 }))
  end)

  it("give SciPy's p for the signed-rank test, and an interval that agrees with it", function()
    for _, case in ipairs(answers.signed_ranks) do
      assert_close(case.p, stats.signed_rank(case.values, 0.95).p)
      assert.is_true(stats.signed_rank(case.values, 1 - case.p * 1.001).low > 0)
      assert.is_true(stats.signed_rank(case.values, 1 - case.p * 0.999).low <= 0)
    end
    assert.same({ p = 1, estimate = 0 }, stats.signed_rank({ 0, 0, 0 }, 0.99))
  end)

  it("bound the median with benchstat's order statistics", function()
    local ranks = {
      [6] = { 1, 6 },
      [8] = { 1, 7 },
      [9] = { 2, 8 },
      [30] = { 10, 21 },
      [31] = { 10, 22 },
      [50] = { 18, 32 },
      [100] = { 40, 60 },
    }
    for n, expected in pairs(ranks) do
      assert.same(expected, { stats.median_interval(count_to(n), 0.95) })
    end
    assert.same({}, { stats.median_interval(count_to(5), 0.95) })
  end)

  it("leave the caller's list alone, and refuse NaN", function()
    local values = count_to(3)
    stats.summary(values)
    assert.same({ 3, 2, 1 }, values)
    assert.error_matches(function()
      stats.median { 0 / 0 }
    end, "finite")
  end)
end)
