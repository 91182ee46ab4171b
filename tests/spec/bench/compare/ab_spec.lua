local cli = require "tests.support.cli"
local clocks = require "tests.support.clocks"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

-- A suite whose benchmark "loop" takes so many nanoseconds, given as Lua.
local function taking(ns, more)
  local benchmark = 'bl.bench "loop" { run = function() spend(%s) end } %s'
  return clocks.suite(benchmark:format(ns, more or ""))
end

local function ab(arguments)
  table.insert(arguments, 1, "ab")
  table.move({ "--max-time=1", "--json=-" }, 1, 2, #arguments + 1, arguments)
  local outcome = cli.run(arguments)
  return assert(json.decode(outcome.out, outcome.err)), outcome
end

-- A hook that writes its process id to the file "pid", and hangs.
local HANGING = platform.WINDOWS and 'bl.shell "sleep 600 pid"'
  or 'bl.shell "echo $$ >pid; exec sleep 600"'

local NOTHING = "BL_EXPORT int64_t nothing(bl_case *c) { (void)c; return 0; }"

describe("ab", function()
  local fast = taking(1000, 'bl.bench "gone" { run = print }')
  local slow = taking(10000, 'bl.bench "added" { run = print }')

  it("exits with 1 on a regression, and lists what is on one side only", function()
    local comparison, outcome = ab { fast, slow, "--seed=5" }
    local result = comparison.results[1]
    assert.same(
      { 1, "benchlab-comparison", 1, 5 },
      { outcome.status, comparison.format, comparison.version, comparison.seed }
    )
    assert.same({ "loop", "regressed" }, { result.name, result.verdict })
    for member, value in pairs { old_ns = 1000, new_ns = 10000, low = 9, change = 9, high = 9 } do
      assert.near(value, result[member], 1e-6, member)
    end
    assert.same({ { "gone" }, { "added" } }, { comparison.only_old, comparison.only_new })
  end)

  it("takes a case's threshold from its suite, unless the command line has one", function()
    local lenient = taking(10000, "bl.defaults { threshold = 5000 }")
    local result = ab({ fast, lenient, "loop" }).results[1]
    assert.same({ "unchanged", 50 }, { result.verdict, result.threshold })
    assert.equal("regressed", ab({ fast, lenient, "loop", "--threshold=5" }).results[1].verdict)
  end)

  it("says what both sides loaded from one file", function()
    local shared = scratch.folder { ["cost.lua"] = "return 1000" }
    local path = taking 'require "cost"'
    local env = { LUA_PATH = shared .. "/?.lua" }
    local other = taking('require "cost"', 'require "cost"')
    local said = table.concat(ab({ path, other, env = env }).results[1].warnings, "\n")
    assert.matches("both sides loaded the same file[^\n]*cost%.lua", said)
  end)

  platform.linux_it("it needs /proc", "runs each side's own library from a copy", function()
    local function checking()
      local lua = [[
        bl.bench "a" {
          run = lib.nothing,
          teardown = function()
            local maps = assert(io.open "/proc/self/smaps"):read "a"
            local copied = maps:match "r%-xp [^\n]*/benchlab/native/[^\n]*\n.-Anonymous: *(%d+)"
            assert(tonumber(copied) > 0, "the file's pages")
          end,
        }]]
      return suites.write(lua, NOTHING)
    end
    local old, new = checking(), checking()
    assert.same({}, ab({ old, new, "--launches=2" }).failures)
    assert.matches("the file's pages", ab({ old, old, "--launches=2" }).failures[1].error)
  end)

  it("gives every launch of a case in a large suite processes that have not run it", function()
    local path = suites.write [[
      local has_run = {}
      for i = 1, 40 do
        bl.bench("case" .. i, {
          setup = function() assert(not has_run[i], "again") has_run[i] = true end,
          run = os.clock,
        })
      end]]
    local comparison = ab { path, path, "--launches=2", "--threshold=1000" }
    assert.same({ 40, {} }, { #comparison.results, comparison.failures })
  end)

  it("writes Markdown, and exits with 0 on an improvement", function()
    assert.matches(
      "\n| loop |.* | improved |\n",
      (cli.ok { "ab", slow, fast, "loop", "--max-time=1", "--format=markdown" })
    )
  end)

  it("compares a counter", function()
    local function allocating(value)
      return suites.write(('bl.bench "a" { run = function() return %s end }'):format(value))
    end
    local result = ab({ allocating "{}", allocating "{}, {}, {}", "--metric=allocs" }).results[1]
    assert.same({ "regressed", 1 }, { result.verdict, result.old })
    assert.near(2, result.change, 1e-9)
  end)

  it("says once that a body was optimised away", function()
    local path = suites.write('bl.bench "a" { run = lib.nothing }', NOTHING)
    local said = table.concat(ab({ path, path, "--launches=2" }).results[1].warnings, "\n")
    assert.equal(1, select(2, said:gsub("optimised away", "")))
  end)

  it("compares two commands", function()
    local folder = scratch.folder()
    local old, new = "echo x>>old.txt", "echo x>>new.txt"
    local comparison = ab { "--commands", old, new, "--launches=2", cwd = folder }
    local result = comparison.results[1]
    assert.same({ old, new, 2 }, { comparison.old, comparison.new, result.launches })
    assert.is_true(result.old_ns > 0 and result.new_ns > 0)
    assert.matches("^x%s+x", files.read(folder .. "/old.txt"))
    assert.matches("^x%s+x", files.read(folder .. "/new.txt"))
    local failed = ab({ "--commands", old, "exit 3", cwd = folder }).failures[1]
    assert.matches("^exit 3: .*status 3", failed.error)
  end)

  it("fails only the case whose worker crashes or hangs, and leaves nothing running", function()
    local old =
      suites.write 'for name in ("abc"):gmatch "." do bl.bench(name, { run = os.clock }) end'
    local new = suites.write(([[
      bl.bench "a" { run = function() io.stderr:write "last words\n" os.exit(9) end }
      bl.bench "b" { run = %s }
      bl.bench "c" { run = function() print "noise" io.read() end }]]):format(HANGING))
    local pid_file = files.split(new) .. "/pid"
    local outcome = clocks.run_with_jump(
      pid_file,
      { "ab", old, new, "--timeout=1800s", "--launches=2", "--max-time=1", "--json=-" }
    )
    local comparison = assert(json.decode(outcome.out, outcome.err))
    assert.same({ 2, "c" }, { outcome.status, comparison.results[1].name })
    assert.equal(
      new .. ": its process exited with status 9: last words",
      comparison.failures[1].error
    )
    assert.matches("hung", comparison.failures[2].error)
    platform.assert_ends(tonumber(files.read(pid_file)))
  end)

  it("leaves nothing running when it is killed itself", function()
    local path = suites.write(('bl.bench "a" { run = %s }'):format(HANGING))
    local child <close> = assert(process.start(cli.program { "ab", path, path }))
    local pid = platform.await(function()
      return tonumber(files.read(files.split(path) .. "/pid") or "")
    end)
    assert.is_true(platform.is_running(pid))
    child:kill()
    platform.assert_ends(pid)
  end)

  it("takes the old side from git, builds it, and changes nothing", function()
    local folder = files.split(taking 'require "cost"')
    local function shell(line)
      local program = platform.on_host { "sh", "-c", line }
      program.cwd, program.env = folder, { GIT_DIR = false, GIT_INDEX_FILE = false }
      return assert(process.output(program))
    end
    shell "git init -q && git add ."
    shell "git -c user.name=test -c user.email=test@invalid commit -qm first"
    output.save(folder .. "/suite.lua", files.read(taking(50000)))
    local snapshot = "find . -type f -exec cksum {} + | sort"
    local before = shell(snapshot)
    local comparison =
      ab { "--git", "HEAD", "--build", "echo return 1000 >cost.lua", "suite.lua", cwd = folder }
    assert.equal("regressed", comparison.results[1].verdict)
    assert.equal(before, shell(snapshot))
    assert.matches(
      "no revision 'nope'",
      cli.refusal { "ab", "--git=nope", "suite.lua", cwd = folder }
    )
  end)

  it("gives no verdict when the old side reads a changed file of the working tree", function()
    local folder = require("tests.support.repository").new {
      ["cost.lua"] = "return 1000",
      ["suite.lua"] = clocks.suite_text [[local bl = require "benchlab"
        for _, name in ipairs { "PWD", "PROJECT" } do
          bl.bench(name, {
            setup = function() return dofile(os.getenv(name) .. "/cost.lua") end,
            run = spend,
          })
        end]],
    }
    output.save(folder .. "/cost.lua", "return 50000")
    local env = { PWD = folder, PROJECT = folder }
    local results = ab({ "--git", "HEAD", "suite.lua", cwd = folder, env = env }).results
    assert.same({ "regressed", "inconclusive" }, { results[1].verdict, results[2].verdict })
    assert.matches("from the working tree.*cost.lua", table.concat(results[2].warnings))
  end)

  it("refuses a broken suite with its file and line", function()
    assert.matches(
      "suite.lua:1: broken$",
      cli.refusal { "ab", fast, suites.write 'error "broken"' }
    )
    assert.matches("did you mean 'allocs'", cli.refusal { "ab", fast, slow, "--metric=alocs" })
    assert.matches("name two suites", cli.refusal { "ab", fast })
    assert.matches("cannot go together", cli.refusal { "ab", fast, slow, "--pin=0", "--no-pin" })
  end)
end)
