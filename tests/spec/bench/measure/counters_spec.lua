local cli = require "tests.support.cli"
local clocks = require "tests.support.clocks"
local core = require "benchlab.core.counters"
local files = require "benchlab.system.files"
local needs = require "tests.support.needs"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local suites = require "tests.support.suites"

local HOOKS = [[
#include <stdlib.h>
#include <string.h>
#include <time.h>
#define EACH(c) for (uint64_t op = 0; op < (c)->n; op++)
static int64_t calls = INT64_C(1) << 60;
static __attribute__((noinline)) void drop(void *block) { BL_KEEP(block); free(block); }
#ifdef _WIN32
#include <malloc.h>
static void touch(int pages) {}
static void aligned(size_t to, size_t size) { _aligned_free(_aligned_malloc(size, to)); }
#else
#include <sys/mman.h>
static void touch(int pages) {
    char *fresh = mmap(NULL, pages << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < pages; i++) fresh[i << 16] = 1;
    munmap(fresh, pages << 16);
}
static void aligned(size_t to, size_t size) {
    void *block;
    if (to == 8) drop(aligned_alloc(to, size));
    else if (posix_memalign(&block, to, size) == 0) drop(block);
}
#endif
static __attribute__((noinline)) void inner_spin(long turns) { while (turns--) BL_KEEP(turns); }
/* As a C++ compiler names engine::allocate(). */
static void inner_alloc(void) __asm__("_ZN6engine8allocateEv");
static __attribute__((noinline)) void inner_alloc(void) { drop(malloc(1000)); BL_KEEP(0); }
BL_EXPORT int64_t count(bl_case *c) { return calls; }
BL_EXPORT int64_t family(bl_case *c) {
    EACH(c) {
        void *block = NULL;
        drop(malloc(1));
        drop(calloc(5, 2));
        drop(realloc(block, 100));
        aligned(8, 1000);
        aligned(64, 10000);
        calls += 3;
    }
    return 0;
}
BL_EXPORT int64_t in_library(bl_case *c) { EACH(c) drop(strdup("123456")); return 0; }
BL_EXPORT int64_t faults(bl_case *c) { EACH(c) touch(8); return 0; }
BL_EXPORT int64_t hot(bl_case *c) { EACH(c) inner_spin(10000), inner_alloc(); return 0; }
BL_EXPORT int64_t suspends(bl_case *c) {
    EACH(c) {
        calls++;
        drop(malloc(16));
        BL_SUSPEND(c) {
            calls += 100;
            drop(malloc(1000));
            touch(16);
            for (clock_t until = clock() + CLOCKS_PER_SEC / 200; clock() < until;) continue;
            if (op % 2) break;
        }
    }
    return 0;
}
]]

local SUITE = [[
bl.bench "family" { run = lib.family, counters = { calls = lib.count } }
bl.bench "in_library" { run = lib.in_library }
bl.bench "faults" { run = lib.faults }
bl.bench "hot" { run = lib.hot }
bl.bench "suspends" { run = lib.suspends, counters = { calls = lib.count } }
bl.bench "lua/table" { run = function() return { 1, 2 } end }
bl.bench "lua/nothing" { run = function() return 1 + #"" end }
bl.bench "lua/suspends" { run = function() return {}, bl.suspend(string.rep, "x", 999) end }
local function helper() local t = {} for i = 1, 100 do t[i] = i end return t end
bl.bench "lua/hot" { run = function() return #helper() end }
bl.bench "printed" { run = bl.shell "echo x>>tally", counters = { lines = bl.shell "LINES <tally" } }
]]
SUITE = SUITE:gsub("LINES", platform.WINDOWS and "lines" or "wc -l")

local path = suites.write(SUITE, HOOKS, { tally = "" })

local function warnings_of(result)
  return table.concat(result.warnings, "\n")
end

local function it_with(event, name, test)
  local counter, reason = core.events(event)
  if not counter then return pending(("%s (%s: %s)"):format(name, event, reason)) end
  it(name, test)
end

describe("counters", function()
  it("count allocations exactly, in C, in libraries and in Lua", function()
    local results = suites.run(path, "family", "in_library", "lua/", "-benchmem")
    assert.same({ allocs = 5, alloc_bytes = 11111, calls = 3 }, results.family.counters)
    assert.same({ allocs = 2, alloc_bytes = 56 + 2 * 16 }, results["lua/table"].counters)
    assert.same({ allocs = 0, alloc_bytes = 0 }, results["lua/nothing"].counters)
    assert.same({ allocs = 1, alloc_bytes = 56 }, results["lua/suspends"].counters)
    -- The address sanitizer has a strdup of its own, which does not call malloc.
    if not suites.SANITIZED then
      assert.same({ allocs = 1, alloc_bytes = 7 }, results.in_library.counters)
    end
  end)

  it("can be a command", function()
    assert.equal(1, suites.run(path, "printed").printed.counters.lines)
  end)

  it("all leave out a suspended section", function()
    local result = suites.run(path, "suspends", "--benchmem", "-c", "cpu-time,time").suspends
    assert.same(
      { 1, 1, 16 },
      { result.counters.calls, result.counters.allocs, result.counters.alloc_bytes }
    )
    assert.is_true(result.counters["cpu-time"] < 2.5e6)
  end)

  it("leave a suspended section of native code out of the time", function()
    local timed = clocks.suite(
      [[local now = bl.buffer(8)
      function clock() return (("i8"):unpack(now:read())) end
      bl.bench "a" { setup = function() return now end, run = lib.advance }]],
      [[BL_EXPORT int64_t advance(bl_case *c) {
        int64_t *now = c->data;
        for (uint64_t op = 0; op < c->n; op++) {
          *now += 3000;
          BL_SUSPEND(c) *now += 100000;
        }
        return 0;
      }]]
    )
    assert.equal(3000, suites.run(timed).a.summary.max)
  end)

  platform.linux_it(
    "CPU time is too coarse",
    "say when they mostly count their own reading",
    function()
      local results = suites.run(
        suites.write [[local function nothing() end
      bl.bench "suspends" { run = function() bl.suspend(nothing) end }
      bl.bench "resets" { run = nothing, reset = nothing }
      bl.bench "long" { run = function() for _ = 1, 1e5 do end end, reset = nothing }]],
        "-c",
        "cpu-time"
      )
      assert.matches(
        "cpu%-time includes about [%d.]+ .s an operation",
        warnings_of(results.suspends)
      )
      assert.matches("cpu%-time includes", warnings_of(results.resets))
      assert.not_matches("includes", warnings_of(results.long))
    end
  )

  it_with("page-faults", "count page faults, but not suspended ones", function()
    local results = suites.run(path, "faults", "suspends", "-c", "lpe:page-faults,minor-faults")
    assert.near(8, results.faults.counters["page-faults"], 1)
    assert.near(8, results.faults.counters["minor-faults"], 1)
    assert.is_true(results.suspends.counters["page-faults"] < 8)
  end)

  it_with("instructions", "count instructions and cycles", function()
    local counters = suites.run(path, "hot", "-c", "instructions,cycles").hot.counters
    assert.is_true(counters.instructions > 20000 and counters.ipc > 0)
  end)

  it("that are refused say why, and have no value", function()
    local result = suites.run(path, "family", "-c", "jemalloc_thread_allocated,r04a1").family
    assert.is_nil(result.counters.jemalloc_thread_allocated)
    assert.matches("jemalloc_thread_allocated was not counted: .*LD_PRELOAD", warnings_of(result))
    assert.is_true(
      (result.counters.r04a1 ~= nil) ~= (warnings_of(result):find "r04a1 was not" ~= nil)
    )
  end)

  if not suites.SANITIZED then
    needs.linux_it(
      "/usr/include/jemalloc/jemalloc.h",
      "read jemalloc's total when it is the allocator",
      function()
        local arguments =
          { path, "suspends", "--quick", "--benchmem", "-c", "jemalloc_thread_allocated" }
        arguments.env = { LD_PRELOAD = "libjemalloc.so.2" }
        local counters = cli.json(arguments).results[1].counters
        assert.same({ 16, 16 }, { counters.jemalloc_thread_allocated, counters.alloc_bytes })
      end
    )
  end
end)

describe("--cycles", function()
  it("gives each rank its own figures, and percentiles of all calls", function()
    local calls = suites.run(path, "family", "--cycles", "--ranks=3", "--loops=200").family.calls
    assert.equal(3, #calls.ranks)
    for i, rank in ipairs(calls.ranks) do
      assert.equal(200, rank.n)
      assert.is_true(
        rank.at_min >= 1
          and rank.min <= rank.mean
          and rank.mean >= calls.ranks[math.max(i - 1, 1)].mean
      )
    end
    assert.is_true(
      calls.ranks[1].min * 0.999 <= calls.p50
        and calls.p50 <= calls.p99
        and calls.p99 <= calls.p999
        and calls.p999 <= calls.max
    )
  end)

  it("prints cycles below the threshold and time above it", function()
    local function shown(threshold)
      return (cli.ok { path, "family", "--quick", "--cycles", "--cycles-threshold", threshold })
    end
    assert.matches("p50 [%d,]+ cycles", shown(1e12))
    assert.matches("p50 [%d.]+ [num]s", shown(0))
    local markdown = cli.ok { path, "family", "--quick", "--cycles", "--format=markdown" }
    assert.matches("| per call |.*| p50 [%d.]+ [num]s, p99 ", markdown)
  end)
end)

describe("a profile", function()
  needs.it("go", "is read by go tool pprof, with Lua and native frames by name", function()
    local folder = files.split(path)
    cli.ok {
      path,
      "hot",
      "--samples=20",
      "--warmup=0",
      "-cpuprofile",
      folder .. "/cpu",
      "-memprofile",
      folder .. "/mem",
    }
    local function traces(name)
      assert.matches("^\x1F\x8B", files.read(folder .. name))
      local go = { "env", "GOCACHE=" .. folder .. "/go", "HOME=" .. folder, "go", "tool", "pprof" }
      table.move({ "-symbolize=none", "-traces", folder .. name }, 1, 3, #go + 1, go)
      return assert(process.output(platform.on_host(go)))
    end
    local lua_stack = "helper@suite.lua:9%s+run@suite.lua:10%s+lua/hot\n"
    assert.matches("Type: cpu.*inner_spin%S*%s+hot%s+hot\n.*" .. lua_stack, traces "/cpu")
    assert.matches(
      "Type: alloc_space.* engine::allocate%s+hot%s+hot\n.*" .. lua_stack,
      traces "/mem"
    )
  end)

  it("demangles the C++ names of GCC, Clang and MSVC, and leaves others alone", function()
    for mangled, plain in pairs {
      _ZNK6engine5World4stepEid = "engine::World::step",
      _ZN6engine4PoolIiEclEv = "engine::Pool<int>::operator()",
      ["_ZL4spinl.constprop.0"] = "spin",
      ["?step@World@engine@@QEAAXH@Z"] = "engine::World::step",
      _Zebra = "_Zebra",
      main = "main",
    } do
      assert.equal(plain, require("benchlab.core.symbols").demangle(mangled))
    end
  end)
end)
