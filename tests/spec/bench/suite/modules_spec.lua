local cli = require "tests.support.cli"
local data = require "tests.support.data"
local files = require "benchlab.system.files"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"

local function own_modules()
  local own = "return { is_own = true }"
  return { ["cjson.lua"] = own, ["argparse/init.lua"] = own, ["lfs.lua"] = own }
end

local function assert_runs(path)
  local results, report = suites.run(path)
  assert.same({}, report.failures)
  assert.truthy(results.a)
end

describe("a suite's require", function()
  it("finds the user's cjson, argparse and lfs, while benchlab keeps its own", function()
    assert_runs(
      suites.write(
        [[for _, name in ipairs { "cjson", "argparse", "lfs" } do
        assert(require(name).is_own and package.loaded[name].is_own, name)
      end
      assert(require("benchlab.format.json").decode("[7]", "text")[1] == 7)
      bl.bench "a" { run = lib.f }]],
        "BL_EXPORT int64_t f(bl_case *c) { return 0; }",
        own_modules()
      )
    )
  end)

  it("finds them from another module, inside a hook, after benchlab has loaded its own", function()
    local modules = own_modules()
    modules["helper.lua"] = 'return function() assert(require("cjson").is_own) end'
    local suite = [[require("benchlab.format.json").decode("1", "text")
      bl.bench "a" { run = function() require "helper"() end }]]
    assert_runs(suites.write(suite, nil, modules))
  end)

  it("gives the built-in ones otherwise, whose settings are the suite's alone", function()
    assert_runs(suites.write [=[assert(require("lfs").currentdir() and require "argparse" "tool")
      assert(select(2, require "cjson") == ":preload:")
      require("cjson").decode_max_depth(1)
      assert(require("benchlab.format.json").decode("[[7]]", "text"))
      bl.bench "a" { run = os.clock }]=])
  end)

  it("looks in the current folder and in LUA_PATH", function()
    local folder, suite =
      scratch.folder(own_modules()), suites.write 'assert(require("lfs").is_own)'
    cli.ok { suite, cwd = folder }
    cli.ok { suite, env = { LUA_PATH = folder .. "/?.lua" } }
  end)

  platform.linux_it("the executable exports no Lua", "finds a C module beside the suite", function()
    local path = suites.write('assert(require "lfs" == 7) bl.bench "a" { run = os.clock }', nil, {
      ["lfs.c"] = [[void lua_pushinteger(void *, long long);
        int luaopen_lfs(void *L) { lua_pushinteger(L, 7); return 1; }]],
    })
    assert(
      process.output { "cc", "-shared", "-fPIC", "lfs.c", "-olfs.so", cwd = files.split(path) }
    )
    assert_runs(path)
  end)

  -- The new side does over twenty times the work.
  for _, case in ipairs { "own-cjson", "own-argparse" } do
    data.it("shows the regression of " .. case, "../cases/ab/" .. case, function(folder)
      local sides = { folder .. "/old/suite.lua", folder .. "/new/suite.lua" }
      local outcome = cli.run { "ab", sides[1], sides[2], "--max-time=50", "--json=-" }
      local comparison = assert(require("benchlab.format.json").decode(outcome.out, outcome.err))
      assert.is_true(comparison.results[1].change > 1)
    end)
  end
end)
