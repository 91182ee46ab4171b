local cli = require "tests.support.cli"
local curves = require "benchlab.bench.report.curves"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

local function page(arguments)
  table.move({ "--html", "-" }, 1, 2, #arguments + 1, arguments)
  local html = cli.run(arguments).out
  return html, assert(json.decode(html:match 'id="data">(.-)</script>', "the page"))
end

describe("the page of results", function()
  local path = suites.write [[bl.bench "</script><b>" {
    params = { n = { 10, 1 } }, run = function(p) for _ = 1, p.n do end end }]]

  it("has a run's samples, intervals and curves, and its names stay text", function()
    local html, data = page { path, "--quick" }
    assert.is_nil(html:find("</script><b>", 1, true))
    assert.same({ 10, 2 }, { #data.cases[2].lines[1].values, #data.intervals })
    assert.same({ { at = 1, label = "1" }, { at = 10, label = "10" } }, data.curves[1].ticks)
  end)

  it("has both sides of a comparison", function()
    local report = scratch.file "report.json"
    cli.ok { path, "--quick", "--json", report }
    for count, arguments in pairs {
      [10] = { "compare", report, report },
      [2] = { "ab", path, path, "--launches=2", "--max-time=1" },
    } do
      local _, data = page(arguments)
      assert.same(
        { "new", count },
        { data.curves[1].lines[2].name, #data.cases[1].lines[2].values }
      )
    end
  end)

  it("has a curve for each number in the names, with a line for each of the rest", function()
    local found = curves.of {
      { name = "a/b/impl=x/size=1MiB-8", value = 3 },
      { name = "a/b/impl=x/size=4KiB-8", value = 1 },
      { name = "a/b/impl=y/size=1MiB-8", value = 2 },
      { name = "alone/64", value = 9 },
    }
    assert.same({ 1, "a/b by size" }, { #found, found[1].title })
    assert.same(
      { { name = "impl=x", values = { 1, 3 } }, { name = "impl=y", values = { false, 2 } } },
      found[1].lines
    )
  end)
end)
