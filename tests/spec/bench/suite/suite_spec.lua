local cli = require "tests.support.cli"
local clocks = require "tests.support.clocks"
local console = require "tests.support.console"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local suites = require "tests.support.suites"

describe("a suite", function()
  it("that declares nothing is just a script", function()
    assert.equal("hello\n", (cli.ok { suites.write 'print "hello"' }))
  end)

  it("names a case for every combination, and lists them without running setup", function()
    local path = suites.write [[bl.bench "s" {
      params = { size = { 1, 1e3 }, a = "x" }, setup = error, run = { q = print, p = print } }]]
    assert.equal(
      "s/a=x/impl=p/size=1000\ns/a=x/impl=q/size=1000\n",
      (cli.ok { path, "1000", "--list" })
    )
    assert.equal("s/a=x/impl=q/size=1\n", (cli.ok { path, "--list", "-bench", "^S$//q/=\\d$" }))
    assert.matches("no benchmark matches 'zzz'", cli.refusal { path, "zzz" })
  end)

  it("gives a report of schema 1, and keeps prints out of it", function()
    local results, report, outcome = suites.run(suites.write [[print "loading"
      bl.bench "a" {
        params = { n = 8 },
        setup = function(p) print "setup" return ("x"):rep(p.n) end,
        run = function(text) assert(#text == 8) end,
        teardown = function(text) print(text) end,
        work = function(p) return { bytes = p.n } end,
      }]])
    assert.matches("^loading\nsetup\nxxxxxxxx\n", outcome.err)
    assert.equal(1, report.schema)
    assert.same({ kind = "bytes", per_iter = 8 }, results["a/n=8"].throughput)
    assert.same({ 10, 10 }, { #results["a/n=8"].samples_ns, results["a/n=8"].summary.n })
  end)

  it("takes settings from the command line, then the benchmark, then its defaults", function()
    local path =
      suites.write [[bl.bench "a" { run = os.clock, samples = 3 } bl.bench "b" { run = os.clock }
      bl.defaults { samples = 2, warmup = 0, sample_time = "1ms" }]]
    local function counts(...)
      local results = cli.json({ path, ... }).results
      return { #results[1].samples_ns, #results[2].samples_ns }
    end
    assert.same({ 3, 2 }, counts())
    assert.same({ 4, 4 }, counts("--samples", 4))
  end)

  it("is refused with its file and line", function()
    for source, message in pairs {
      ['bl.bench "a" { run = print, setpu = print }'] = ".* 'setpu' %(did you mean 'setup'",
      ['bl.bench("a", {})'] = "field 'run' is missing",
      ['bl.bench "a" { run = print } bl.bench "a" { run = print }'] = "'a' is declared twice",
      ['bl.bench "a" { run = { x = print }, baseline = { impl = "y" } }'] = "unknown baseline",
      ['bl.bench "a" { run = print, counters = { "cylces" } }'] = ".*did you mean 'cycles'",
      ['bl.bench "a" { run = print, pin = 9999 }'] = "there is no CPU 9999",
      ['bl.defaults { warmup = "soon" }'] = "field 'warmup' takes nanoseconds",
      ['bl.native "gone.c"'] = "there is no file",
      ["bl.bench 'a' {"] = "unexpected symbol",
    } do
      assert.matches("suite.lua:2: " .. message, cli.refusal { suites.write("\n" .. source) })
    end
    assert.matches("no CPU 9999", cli.refusal { "run", "--pin", 9999 })
    assert.matches("did you mean '%-%-samples'", cli.refusal { "run", "--sample", 1 })
    assert.matches("cannot write", cli.refusal { "run", "--json", "/no/such/file" })
  end)

  it("is not replaced by an output, and neither is a result or another output", function()
    local path = suites.write 'bl.bench "a" { run = os.clock }'
    assert.matches("is also an input", cli.refusal { path, "--json", path })
    assert.matches("is also an input", cli.refusal { "ab", "starter", path, "--html", path })
    assert.matches("is also an input", cli.refusal { "compare", "-", path, "--json", path })
    assert.matches("also the output of %-%-json", cli.refusal { path, "--json=-", "--html=-" })
  end)

  it("that starts like bytecode is refused by name", function()
    assert.same({ nil, "a.lua is not a Lua script" }, { files.compile("\27[32mreturn", "a.lua") })
  end)

  it("is not told benchlab's own line when a hook blames its caller", function()
    local _, report = suites.run(suites.write [[bl.bench "a" { run = string.rep }
      bl.bench "b" { run = print, setup = function() error("no", 2) end }]])
    assert.matches("^bad argument #1 to a hook, which gets", report.failures[1].error)
    assert.equal("no", report.failures[2].error)
  end)

  it("has room in its table for two rates", function()
    local path = clocks.suite [[bl.bench "a" {
      run = function() spend(1234) end, work = { bytes = 1, items = 1 } }]]
    local head, row = cli.ok({ path, "--quick" }):match "\n(benchmark.- rate).-\n(a .- items/s)"
    assert.equal(utf8.len(head), utf8.len(row))
  end)

  it("gives the seed to Lua, C and commands", function()
    local _, report = suites.run(
      suites.write(
        [[math.randomseed(7) local first = math.random(1 << 40)
        bl.bench "lua" {
          setup = function(p) assert(math.random(1 << 40) == first and p.seed == 7) end,
          run = function() assert(bl.seed == 7) end,
        }
        bl.bench "c" { run = lib.check }
        bl.bench "command" { run = bl.shell(package.config:find "^/"
          and 'test {seed}$BENCHLAB_SEED = 77' or 'if not {seed}%BENCHLAB_SEED%==77 exit 1') }]],
        'BL_EXPORT int64_t check(bl_case *c) { if (c->seed != 7) c->error = "seed"; return 0; }'
      ),
      "--seed=7"
    )
    assert.same({ {}, 3, 7 }, { report.failures, #report.results, report.config.seed })
  end)

  it("shows no interval for a rise from a baseline of 0", function()
    local path = suites.write [[bl.bench "a" { baseline = { impl = "none" },
      run = { none = os.clock, one = function() return {} end } }]]
    assert.matches("allocs up from 0 %* against", (cli.ok { path, "--quick", "--metric=allocs" }))
  end)

  it("compares each case with its baseline", function()
    local path = clocks.suite [[bl.bench "a" {
      params = { n = { 1000, 10000 } }, baseline = { n = 1000 },
      run = function(p) spend(p.n) end }]]
    local against = suites.run(path)["a/n=10000"].baseline
    assert.same({ "a/n=1000", true }, { against.name, against.significant })
    for _, member in ipairs { "low", "change", "high" } do
      assert.near(9, against[member], 1e-9, member)
    end
    assert.matches("%] %* against a/n=1000\n", (cli.ok { path, "--quick" }))
  end)
end)

describe("native hooks", function()
  it("get parameters, buffers, and their own setup's data", function()
    local _, report = suites.run(
      suites.write(
        [[bl.bench "a" { params = { size = "1KiB", word = "hi", half = 0.5 }, run = lib.check,
          setup = function() return bl.buffer(3):write(1, "A") end }
        bl.bench "b" { setup = lib.prepare, run = lib.check_own }
        bl.bench "c" { run = lib.check, setup = function() return "abc" end }]],
        [[BL_EXPORT int64_t check(bl_case *c) {
          if (bl_param(c, "size") == 1024 && bl_param_text(c, "word")[1] == 'i' &&
              bl_param_number(c, "half") == 0.5 && c->size == 3 && ((char *)c->data)[1] == 'A')
              return 0;
          if (!c->error) c->error = "wrong";
          return 0;
        }
        BL_EXPORT int64_t prepare(bl_case *c) { c->data = c; return 0; }
        BL_EXPORT int64_t check_own(bl_case *c) { if (c->data != c) c->error = "lost"; return 0; }]]
      )
    )
    assert.same(
      { { name = "c", error = "native code read the parameter 'size', which `params` lacks" } },
      report.failures
    )
    assert.matches('"empty"', json.encode(report.results[2].reliability.reasons))
  end)

  it("are compiled again only when a source or a header changes", function()
    local folder = files.split(
      suites.write(
        'bl.bench "a" { run = lib.fail }',
        '#include "my word.h"\nBL_EXPORT int64_t fail(bl_case *c) { c->error = WORD; return 0; }',
        { ["my word.h"] = '#define WORD "one"', cc = 'echo "$@" >>log; exec "$@"' }
      )
    )
    local function run()
      local logging = table.concat(platform.on_host { "sh", "cc", platform.CC }, " ")
      local err = cli.run({ folder .. "/suite.lua", env = { CC = logging } }).err
      return err:match "failed: (%a+)", select(2, files.read(folder .. "/log"):gsub("%-shared", ""))
    end
    assert.same({ "one", 1 }, { run() })
    assert.same({ "one", 1 }, { run() })
    output.save(folder .. "/my word.h", '#define WORD "two"')
    assert.same({ "two", 2 }, { run() })
  end)

  it("show the compiler's errors, and suggest a name", function()
    local outcome = cli.run { suites.write("", "int x = ;") }
    assert.equal(2, outcome.status)
    assert.matches("suite.lua:1: the compiler failed:\nhooks.c:2:", outcome.err)
    local source = "BL_EXPORT int64_t sum(bl_case *c) { return c->n; }"
    assert.matches(
      "'smu' %(did you mean 'sum'",
      cli.refusal { suites.write("return lib.smu", source) }
    )
  end)
end)

describe("a command", function()
  platform.linux_it(
    "its line is for sh",
    "runs beside the suite, and its parameters stay text",
    function()
      local path = suites.write [[bl.bench "a" {
      params = { x = "a 'b' $(c) \"d" },
      run = bl.shell [=[printf '%s|' {x} "<{x}>" '{x}' {y} >out]=] }]]
      local _, report = suites.run(path)
      assert.equal(
        ([[X|<X>|X|{y}|]]):gsub("X", [[a 'b' $(c) "d]]),
        files.read(files.split(path) .. "/out")
      )
      local counters = report.results[1].counters
      assert.is_true(counters.peak_rss_bytes > 1e5 and counters.user_ns + counters.system_ns > 0)
    end
  )
end)

describe("a run", function()
  it("loses no result to a case that raises, exits, crashes or hangs", function()
    local path = suites.write(
      [[bl.bench "raises" { run = function() error "no" end }
        bl.bench "exits" { run = function() os.exit(0) end }
        bl.bench "aborts" { run = lib.crash }
        bl.bench "hangs" { run = function()
          io.open(bl.path "hanging", "w"):write "1":close()
          while true do end
        end }
        bl.bench "command" { run = bl.shell "echo why>&2 && exit 3" }
        bl.bench "fine" { run = os.clock }]],
      "#include <stdlib.h>\nBL_EXPORT int64_t crash(bl_case *c) { abort(); }"
    )
    local outcome = clocks.run_with_jump(
      files.split(path) .. "/hanging",
      { path, "--quick", "--json=-", "-timeout=1800s" }
    )
    local report = assert(json.decode(outcome.out, outcome.err))
    assert.same({ 2, 1 }, { outcome.status, #report.results })
    assert.equal("fine", report.results[1].name)
    local aborted = platform.WINDOWS and "status 3" or "Aborted"
    local messages = { "suite.lua:1: no", "status 0", aborted, "hung", "status 3: why" }
    for i, message in ipairs(messages) do
      assert.matches(message, report.failures[i].error)
    end
  end)

  it("saves what it has at Ctrl-C", function()
    local path = suites.write [[local calls = 0
      bl.bench "first" { run = os.clock, samples = 2 }
      bl.bench "second" { samples = 1e9, max_time = "1h", reset = os.clock, run = function()
        calls = calls + 1
        if calls == 20 then io.stderr:write "ready\n" end
      end }
      bl.bench "third" { run = os.clock }]]
    local arguments = { path, "--warmup=0", "--json=out.json", cwd = files.split(path) }
    local status = console.converse(arguments, function(type_in, expect)
      expect "ready"
      type_in "\3"
      expect "interrupted; kept %d of 3 results"
    end)
    assert.equal(2, status)
    local report = json.read(arguments.cwd .. "/out.json")
    assert.same({ true, "first" }, { report.interrupted, report.results[1].name })
  end)
end)

describe("the built-in commands", function()
  it("list 24 benchmarks, which run", function()
    assert.equal(24, select(2, cli.ok({ "list" }):gsub("\n", "")))
    local results = cli.json({ "run", "cpu/", "size=32KiB", "copy/size=1MiB", "--quick" }).results
    assert.equal(8, #results)
    assert.same(
      { "mem/copy/size=1MiB", 1 << 20 },
      { results[7].name, results[7].throughput.per_iter }
    )
  end)

  it("run the starter suite", function()
    assert.matches(
      "%][ *]* against join/impl=append/words=1000\n",
      (cli.ok { "starter", "--quick", "words=1000", "upper" })
    )
  end)

  it("describe the machine", function()
    assert.matches(
      "clock step +[%d.]+ .s\n.*cycle counter frequency +[%d.]+ MHz",
      (cli.ok { "info" })
    )
  end)

  it("measure noise", function()
    assert.matches(
      "\n +3 .*slower.*50th.*fastest.*loads/s.*can trust",
      (cli.ok { "noise", "-v", "-m", 1, 1, 3 })
    )
    assert.equal(4, #cli.json({ "noise", 1, 4 }).runs)
    -- The address sanitizer aborts at such a request.
    if not suites.SANITIZED then
      assert.matches("try fewer megabytes", cli.refusal { "noise", "-m", 9e8 })
    end
    local status = console.converse({ "noise", "-v", 20, 1e6 }, function(type_in, expect)
      expect "time ms"
      type_in "\3"
      expect "Percentiles"
    end)
    assert.equal(0, status)
  end)
end)
