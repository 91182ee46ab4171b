local browser = require "tests.support.browser"
local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local function page_of(command, path)
  local page = scratch.file "page.html"
  cli.ok { "trace", command, path, "--html", page }
  return page
end

-- The mouse, at a time on the first chart.
local MOUSE = [[
  const canvas = document.querySelectorAll(".chart canvas")[1];
  const box = canvas.getBoundingClientRect(), [from, to] = benchlab.data.range;
  const mouse = (type, at) => canvas.dispatchEvent(new MouseEvent(type, {
    bubbles: true, clientY: box.top + 100, clientX: box.left + 46 + (box.width - 51) * (at - from) / (to - from) }));
  const click = (at) => ["mousemove", "mousedown", "mouseup"].forEach((type) => mouse(type, at));
  const texts = (selector, within = document) => [...within.querySelectorAll(selector)].map((e) => e.textContent);
]]

describe("the page", function()
  browser.it(
    "explains a clicked spike, zooms all charts together, sorts, and has a flame graph",
    function()
      local seen = browser.evaluate(page_of("analyze", traces.demo()), MOUSE .. [[
      const seen = { verdict: texts(".verdict")[0], charts: texts(".chart-head b") };
      click(benchlab.data.slow[1].at + 0.02);
      seen.title = texts("#frame h3")[0];
      seen.lanes = texts(".lane-name");
      mouse("mousedown", 1); mouse("mousemove", 1.5); mouse("mouseup", 1.5);
      seen.axes = [...document.querySelectorAll(".chart")].map((chart) => texts(".dygraph-axis-label-x", chart).join());
      const table = document.querySelector("#section-processes + .scroll table");
      table.querySelectorAll("th")[1].click();
      seen.pids = [...table.tBodies[0].rows].map((row) => +row.cells[1].textContent);
      seen.flame = texts("#flame div")[0];
      return seen;
    ]])
      assert.matches("^10 of 400 frames were hitches", seen.verdict)
      assert.equal(4, #seen.charts)
      assert.matches("hard_faults %(forest.pak%)", seen.title)
      assert.matches("Render.*Physics.*Streaming", table.concat(seen.lanes))
      assert.matches("^1[.%d]* s,", seen.axes[1])
      assert.same({ seen.axes[1], seen.axes[1], seen.axes[1], seen.axes[1] }, seen.axes)
      assert.is_true(seen.pids[1] > seen.pids[2] and seen.pids[#seen.pids] == 0)
      assert.matches("^demo%-game.exe", seen.flame)
    end
  )

  browser.it("keeps names as text, and fits a narrow window", function()
    local name = '</script><img src=x onerror="window.hit=1"><!--.exe'
    local path = traces.game {
      frames = 40,
      name = name,
      stalls = require("benchlab.trace.simulate.game").touring(4),
    }
    local seen = browser.evaluate(
      page_of("analyze", path),
      [[
      return { images: document.images.length, hit: !!window.hit, text: document.querySelector("main").textContent,
               overflows: document.documentElement.scrollWidth > innerWidth };
    ]],
      400
    )
    assert.same({ 0, false, false }, { seen.images, seen.hit, seen.overflows })
    assert.matches(name, seen.text, 1, true)
  end)

  it("of a ten-minute log at 500 FPS is small, and loses no spike", function()
    local lines, spikes = { "Application,MsBetweenPresents" }, 0
    for i = 1, 300000 do
      local is_spike = i % 1009 < 2
      lines[i + 1], spikes =
        is_spike and "g.exe," .. 5 + i % 7 or "g.exe,2.0" .. i % 10, spikes + (is_spike and 1 or 0)
    end
    local page = files.read(page_of("frames", scratch.file("long.csv", table.concat(lines, "\n"))))
    assert.is_true(#page < 2000000)
    local drawn = 0
    for _, y in
      ipairs(json.decode(page:match 'id="data">(.-)</script>', "page").charts[1].series[1].y)
    do
      drawn = drawn + (y >= 5 and 1 or 0)
    end
    assert.equal(spikes, drawn)
  end)
end)
