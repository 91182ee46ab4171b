-- A name from any input stays text in every output.

local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local needs = require "tests.support.needs"
local pdb = require "tests.support.pdb"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local US, MS = traces.US, traces.MS

-- A formula, markup, a terminal's escape in both its forms, a change of direction, and separators.
local NAME = '=1+1<b>"x"|*y*;z,\27[2J\u{9B}\u{202E}\a\t'
local BYTES = NAME .. "\xFF\xC0"

local function check_text(out)
  assert(utf8.len(out), "not UTF-8")
  assert.not_matches("[\0-\8\11\12\14-\31\127]", out)
  assert.not_matches("\u{9B}", out)
end

local function check_terminal(arguments)
  local result = cli.run(arguments)
  check_text(result.out .. result.err)
  assert.not_matches("\u{202E}", result.out .. result.err)
  assert.matches("=1+1<b>", result.out .. result.err, 1, true)
end

local function check_page(arguments)
  local page = cli.ok(arguments)
  check_text(page)
  assert.not_matches("1<b>", page)
  assert.matches("1&lt;b&gt;", page)
end

local function check_json(arguments)
  local out = cli.ok(arguments)
  check_text(out)
  assert.matches("=1+1", out, 1, true)
  assert(json.decode(out, "the output"))
end

local function check_csv(out)
  check_text(out)
  assert.matches('"\'=1+1<b>""x""', out, 1, true)
  assert.not_matches('[\n,]"?=', out)
end

describe("a name in a trace", function()
  local trace, symbols

  setup(function()
    trace = traces.file(function(w)
      w:process(0, "first_rundown", 8, NAME)
      w:thread(0, "first_rundown", 8, 9, NAME .. "\r\n")
      w:build(0, 0, 0x10000, pdb.GUID, pdb.AGE, "a.pdb")
      w:image(0, "first_rundown", 0, 0x10000, 0x10000, "\\" .. NAME .. "\n")
      w:file(0, "start", 5, "\\" .. NAME)
      for _, ts in ipairs { MS, 2 * MS, 3 * MS, 4 * MS, 30 * MS } do
        w:switch(0, ts, 0, 9, traces.RUNNING, 0)
        w:event(0, ts + US, "dxgi", 42, { pid = 8, tid = 9 }, w:pack("PI4", 7, 0))
        w:sample(0, ts + 2 * US, 9, 0x11000)
        w:stack(0, ts + 2 * US, 9, w:frames { 0x11000, 0x12000 })
        w:interrupt(0, ts + 3 * US, US, "dpc", 0x11000)
        w:switch(0, ts + 9 * US, 9, 0, traces.WAITING, traces.USER_REQUEST)
      end
      w:fault(1, 4 * MS + 9 * US, 25 * MS, 9, 5, 4096)
    end)
    symbols = scratch.folder { ["a.pdb"] = pdb.bytes { procedures = { { 0, 8, BYTES .. "\n" } } } }
  end)

  local function named(command, ...)
    local env = { BENCHLAB_SYMBOL_SERVER = "none" }
    return { "trace", command, trace, "--symbols", "--symbol-path", symbols, env = env, ... }
  end

  it("cannot steer the terminal", function()
    check_terminal(named "analyze")
    check_terminal(named("analyze", "--process=other"))
    check_terminal(named("query", "-e", "tr.samples, tr.threads[2].name, { tr.faults[1].file }"))
    check_terminal { "trace", "compare", trace, trace }
  end)

  it("stays text in the page, JSON and Perfetto's format", function()
    check_page(named("analyze", "--html=-"))
    check_json(named("analyze", "--json=-"))
    check_json(named("analyze", "--perfetto=-"))
  end)

  it("is no formula in CSV, and adds no frame or line to folded stacks", function()
    for _, name in ipairs { "processes", "threads", "samples" } do
      check_csv(cli.ok(named("export", "--table", name)))
    end
    local folded = cli.ok(named("analyze", "--folded=-"))
    check_text(folded)
    assert.matches("^[^;\n]+;[^;\n]+;[^;\n]+ 5\n$", folded)
  end)
end)

describe("a name in a frame log", function()
  it("stays text", function()
    local cell = '"' .. BYTES:gsub('"', '""') .. '"'
    local rows = ("%s,1,5,1\n"):format(cell):rep(3) .. cell .. ",1,50,1\n"
    local log = scratch.file("log.csv", "Application,ProcessID,FrameTime,=1+1<b>\27\n" .. rows)
    check_terminal { "trace", "frames", log }
    check_page { "trace", "frames", log, "--html=-" }
    check_json { "trace", "frames", log, "--json=-" }
  end)
end)

describe("a benchmark's name", function()
  it("stays text when it comes from another tool", function()
    local entry = { command = NAME .. "\n", times = { 1, 1.1, 1.2 } }
    local path = scratch.file("hyperfine.json", json.encode { results = { entry } })
    check_terminal { "compare", path, path }
    check_terminal { "stat", path }
    check_page { "compare", path, path, "--html=-" }
    check_json { "compare", path, path, "--json=-" }
    check_json { "convert", path, "--format=json" }
    check_csv(cli.ok { "stat", path, "--format=csv" })
    local go = cli.ok { "convert", path }
    check_text(go)
    assert.equal(3, select(2, go:gsub("Benchmark%S+%s+1%s+%S+ ns/op\n", "")))
    local markdown = cli.ok { "compare", path, path, "--format=markdown" }
    check_text(markdown)
    assert.matches('=1+1&lt;b&gt;"x"\\|\\*y\\*', markdown, 1, true)
  end)
end)

describe("a locale with decimal commas", function()
  needs.linux_it("/usr/share/i18n/locales/de_DE", "changes no result", function()
    local folder = scratch.folder()
    assert(process.output { "localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder .. "/de" })
    local env = { LOCPATH = folder, LC_ALL = "de" }
    assert.equal(",\n", process.output { "locale", "decimal_point", env = env })
    local log = scratch.file("log.csv", "Application,FrameTime\n\xC9a,5.5\n\xE9b,6.25\n")
    local results = scratch.file("go.txt", "BenchmarkB 1 2.5 ns/op\nBenchmarka 1 0.5 ns/op\n")
    for _, command in ipairs {
      { "trace", "analyze", traces.demo(), "--html=-" },
      { "trace", "frames", log },
      { "stat", results },
    } do
      local usual = cli.ok(command)
      command.env = env
      assert.equal(usual, (cli.ok(command)))
    end
    local typed = { "-i", traces.demo(), input = "tr.frames:value 'p50(dur) / 1.5ms', 0.5\n" }
    local usual = cli.ok(typed)
    typed.env = env
    assert.equal(usual, (cli.ok(typed)))
  end)
end)

describe("Lua and JSON as Windows saves them", function()
  local function saved(name, content)
    return scratch.file(name, "\xEF\xBB\xBF" .. content:gsub("\n", "\r\n"))
  end

  it("work as rules, layouts, presets, queries, suites and results", function()
    local rules =
      saved("rules.lua", 'local rules = require "benchlab.rules"\nrules.remove "sleep"\n')
    assert.not_matches("\n *sleep ", cli.ok { "rules", "--rules", rules })
    local layout = saved("layout.lua", 'require("benchlab.layout").remove "disk"\n-- end\n')
    assert.is_nil(cli.json({ "trace", "analyze", traces.demo(), "--layout", layout }).disk)
    local preset = saved("preset.lua", "return {\n windows = { flags = [[DPC+\nTIMER]] },\n}\n")
    assert.matches("DPC%+TIMER", cli.ok { "trace", "presets", preset })
    local query = saved("query.lua", "return tr.frames:value [[count(),\n  count(ts)]]\n")
    assert.equal("400\t400\n", cli.ok { "trace", "query", traces.demo(), query })
    local suite =
      saved("suite.lua", 'require("benchlab").bench "a" {\n  run = function() end,\n}\n')
    local report = scratch.file "report.json"
    cli.ok { suite, "--quick", "--json", report }
    local again = saved("again.json", files.read(report))
    assert.equal(0, cli.json({ "compare", report, again }).results[1].change)
  end)
end)
