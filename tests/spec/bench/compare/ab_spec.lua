local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

local function looping(turns, more)
  return ('bl.bench "loop" { run = function() for _ = 1, %s do end end } %s'):format(
    turns,
    more or ""
  )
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

local function is_running(pid)
  if platform.WINDOWS then return process.run({ "running", tostring(pid) }).status == 0 end
  return not (files.read(("/proc/%d/stat"):format(pid)) or ") Z"):find "%) Z"
end

describe("ab", function()
  local fast = suites.write(looping(100, 'bl.bench "gone" { run = print }'))
  local slow = suites.write(looping(1000, 'bl.bench "added" { run = print }'))

  it("exits with 1 on a regression, and lists what is on one side only", function()
    local comparison, outcome = ab { fast, slow, "--seed=5" }
    local result = comparison.results[1]
    assert.same(
      { 1, "benchlab-comparison", 1, 5 },
      { outcome.status, comparison.format, comparison.version, comparison.seed }
    )
    assert.same({ "loop", "regressed" }, { result.name, result.verdict })
    assert.is_true(
      result.low <= result.change and result.change <= result.high and result.new_ns > result.old_ns
    )
    assert.same({ { "gone" }, { "added" } }, { comparison.only_old, comparison.only_new })
  end)

  it("takes a case's threshold from its suite, unless the command line has one", function()
    local lenient = suites.write("bl.defaults { threshold = 5000 } " .. looping(1000))
    local result = ab({ fast, lenient, "loop" }).results[1]
    assert.same({ "unchanged", 50 }, { result.verdict, result.threshold })
    assert.equal("regressed", ab({ fast, lenient, "loop", "--threshold=5" }).results[1].verdict)
  end)

  it("says what both sides loaded from one file", function()
    local shared = scratch.folder { ["turns.lua"] = "return 100" }
    local path = suites.write(looping 'require "turns"')
    local env = { LUA_PATH = shared .. "/?.lua" }
    local other = suites.write("local turns = require 'turns' " .. looping "turns")
    local said = table.concat(ab({ path, other, env = env }).results[1].warnings, "\n")
    assert.matches("both sides loaded the same file[^\n]*turns%.lua", said)
  end)

  it("runs each side's own library from pages that are not the file's", function()
    if platform.WINDOWS then return pending "Linux only" end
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
      return suites.write(lua, "BL_EXPORT int64_t nothing(bl_case *c) { (void)c; return 0; }")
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

  it("compares two commands", function()
    -- Wine takes a tenth of a second to start the two programs, give or take as much again.
    local slow_line = platform.WINDOWS and "sleep 0.5" or "sleep 0.05"
    local comparison = ab { "--commands", "true", slow_line, "--alpha=0.05" }
    assert.equal("regressed", comparison.results[1].verdict)
  end)

  it("fails only the case whose worker crashes or hangs, and leaves nothing running", function()
    local old =
      suites.write 'for name in ("abc"):gmatch "." do bl.bench(name, { run = os.clock }) end'
    local new = suites.write(([[
      bl.bench "a" { run = function() io.stderr:write "last words\n" os.exit(9) end }
      bl.bench "b" { run = %s }
      bl.bench "c" { run = function() print "noise" io.read() end }]]):format(HANGING))
    local comparison, outcome = ab { old, new, "--timeout=2s", "--launches=2" }
    assert.same({ 2, "c" }, { outcome.status, comparison.results[1].name })
    assert.equal(
      new .. ": its process exited with status 9: last words",
      comparison.failures[1].error
    )
    assert.matches("hung", comparison.failures[2].error)
    assert.is_false(is_running(tonumber(files.read(files.split(new) .. "/pid"))))
  end)

  it("leaves nothing running when it is killed itself", function()
    local path = suites.write(('bl.bench "a" { run = %s }'):format(HANGING))
    local child <close> = assert(process.start(cli.program { "ab", path, path }))
    local pid = platform.await(function()
      return tonumber(files.read(files.split(path) .. "/pid") or "")
    end)
    assert.is_true(is_running(pid))
    child:kill()
    assert.is_true(platform.await(function()
      return not is_running(pid)
    end))
  end)

  it("takes the old side from git, builds it, and changes nothing", function()
    local folder = files.split(suites.write(looping 'require "turns"'))
    local function shell(line)
      local program = platform.on_host { "sh", "-c", line }
      program.cwd, program.env = folder, { GIT_DIR = false, GIT_INDEX_FILE = false }
      return assert(process.output(program))
    end
    shell "git init -q && git add ."
    shell "git -c user.name=test -c user.email=test@invalid commit -qm first"
    output.save(folder .. "/suite.lua", 'local bl = require "benchlab" ' .. looping(5000))
    local snapshot = "find . -type f -exec cksum {} + | sort"
    local before = shell(snapshot)
    local comparison =
      ab { "--git", "HEAD", "--build", "echo return 10 >turns.lua", "suite.lua", cwd = folder }
    assert.equal("regressed", comparison.results[1].verdict)
    assert.equal(before, shell(snapshot))
    assert.matches(
      "no revision 'nope'",
      cli.refusal { "ab", "--git=nope", "suite.lua", cwd = folder }
    )
  end)

  it("gives no verdict when the old side reads a changed file of the working tree", function()
    local folder = require("tests.support.repository").new {
      ["turns.lua"] = "return 10",
      ["suite.lua"] = [[local bl = require "benchlab"
        for _, name in ipairs { "PWD", "PROJECT" } do
          bl.bench(name, {
            setup = function() return dofile(os.getenv(name) .. "/turns.lua") end,
            run = function(turns) for _ = 1, turns do end end,
          })
        end]],
    }
    output.save(folder .. "/turns.lua", "return 5000")
    local env = { PWD = folder, PROJECT = folder }
    local results = ab({ "--git", "HEAD", "suite.lua", cwd = folder, env = env }).results
    assert.same({ "regressed", "inconclusive" }, { results[1].verdict, results[2].verdict })
    assert.matches("from the working tree.*turns.lua", table.concat(results[2].warnings))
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
