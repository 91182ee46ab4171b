local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local harnesses = require "tests.support.harnesses"
local json = require "benchlab.format.json"
local needs = require "tests.support.needs"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local repository = require "tests.support.repository"
local scratch = require "tests.support.scratch"

local function ab(arguments)
  table.move({ "--programs", "--launches=12", "--json=-" }, 1, 3, #arguments + 1, arguments)
  table.insert(arguments, 1, "ab")
  local outcome = cli.run(arguments)
  return assert(json.decode(outcome.out, outcome.err)), outcome
end

local function changes(comparison)
  local found = {}
  for _, result in ipairs(comparison.results) do
    found[result.name] = ("%g %+.1f%% %s"):format(result.old, 100 * result.change, result.verdict)
  end
  return found
end

local function script(text)
  local path = scratch.file("bench", "#!/bin/sh\n" .. text)
  assert(process.output { "chmod", "+x", path })
  return path
end

local function it_with_scripts(name, test)
  platform.linux_it("its programs are shell scripts", name, test)
end

describe("ab --programs", function()
  needs.linux_it(
    "g++ /usr/include/benchmark",
    "runs Google Benchmark's cases one by one",
    function()
      local old, new = harnesses.build("gbench", 100), harnesses.build("gbench", 103)
      local comparison, outcome = ab { old, new, "declared", "broken", "--max-time=1" }
      assert.same({
        ["declared<x+1, (y)>/1/manual_time"] = "1000 +3.0% regressed",
        ["declared<x+1, (y)>/10/manual_time"] = "1000 +3.0% regressed",
      }, changes(comparison))
      assert.same({ 1, "broken" }, { #comparison.failures, comparison.failures[1].name })
      assert.matches("no device", comparison.failures[1].error)
      assert.equal(2, outcome.status)
      local counted = ab { new, old, "/10/", "--metric=steps", "--max-time=1" }
      assert.equal("206 -2.9% improved", select(2, next(changes(counted))))
    end
  )

  needs.linux_it(
    "go",
    "runs Go's sub-benchmarks one by one, and reports those that fail",
    function()
      local old, new = harnesses.build("go", 100), harnesses.build("go", 103)
      local comparison = ab { old, new, "Declared", "Broken", "--max-time=1" }
      assert.same({
        ["BenchmarkDeclared/UTF-8"] = "1000 +3.0% regressed",
        ["BenchmarkDeclared/UTF-8/x+(1)"] = "1000 +3.0% regressed",
      }, changes(comparison))
      local failures = comparison.failures
      assert.same(
        { 2, "BenchmarkBrokenLater", "BenchmarkBroken/device" },
        { #failures, failures[1].name, failures[2].name }
      )
      assert.matches("go_test.go:%d+: no device", failures[2].error)
      assert.matches(
        "did you mean 'steps'",
        ab({ old, new, "x+(1)", "--metric=step", "--max-time=1" }).failures[1].error
      )
    end
  )

  it_with_scripts(
    "takes any program that prints Go's format, and its cases share its runs",
    function()
      local log = scratch.file "log"
      local lines =
        "echo %s >>%s; printf 'BenchmarkA-2 5 %d ns/op\\nBenchmarkB 5 7 ns/op\\nBenchmark%s 1 1 ns/op\\n'"
      local old, new =
        script(lines:format(1, log, 100, "Gone")), script(lines:format(2, log, 150, "New"))
      local comparison, outcome = ab { old, new, "--seed=1" }
      assert.same(
        { ["BenchmarkA-2"] = "100 +50.0% regressed", BenchmarkB = "7 +0.0% unchanged" },
        changes(comparison)
      )
      assert.same(
        { { "BenchmarkGone" }, { "BenchmarkNew" } },
        { comparison.only_old, comparison.only_new }
      )
      local launches = files.read(log):gsub("(%d)\n(%d)\n", "%1%2 ")
      assert.same({ 1, "12 21 21 12 21 21 21 12 21 12 21 21 " }, { outcome.status, launches })
      assert.matches("identical", ab({ old, old }).warnings[1])
    end
  )

  it_with_scripts("takes no rhythm of the machine for a change", function()
    for phase = 0, 3 do
      -- Two runs are fast and the next two slow, whichever program makes them.
      local text = "echo >>%s; echo BenchmarkA 5 $((100 + ($(wc -l <%s) + %d) / 2 %% 2 * 50)) ns/op"
      local log = scratch.file "log"
      local old = script(text:format(log, log, phase))
      local new = script(text:format(log, log, phase) .. "\n")
      local verdict = ab({ old, new, "--seed=1" }).results[1].verdict
      assert(verdict == "inconclusive" or verdict == "unchanged", verdict)
    end
  end)

  local ADAPTER = [[
    return {
      marks = { "tiny harness" },
      list = function(run) return { (run { "list" }):match "%S+" } end,
      command = function(name, wanted) return { name, tostring(wanted.samples) } end,
      read = function(text) return { tonumber(text) } end,
    }
  ]]
  local TINY = '# tiny harness\nif [ "$1" = list ]; then echo sum; else %s; fi'

  it_with_scripts("uses a user's adapter, by its mark or by its path", function()
    local config = scratch.folder { ["benchlab/harnesses/tiny.lua"] = ADAPTER }
    local old, new = script(TINY:format "echo 2e6"), script(TINY:format "echo 1e6")
    local expected = { sum = "2e+06 -50.0% improved" }
    assert.same(expected, changes(ab { old, new, env = { XDG_CONFIG_HOME = config } }))
    assert.same(expected, changes(ab { old, new, "--harness", scratch.file("a.lua", ADAPTER) }))
    local misspelt = scratch.file("a.lua", "return { lsit = print }")
    assert.matches(
      "'lsit'.*'list'",
      cli.refusal { "ab", "--programs", old, new, "--harness", misspelt }
    )
  end)

  it_with_scripts("does not call a case unchanged whose long runs are slower", function()
    local adapter = scratch.file("a.lua", (ADAPTER:gsub("wanted.samples", "wanted.iterations")))
    local old = script(TINY:format "echo 100")
    local new = script(TINY:format "[ $2 -gt 2000000 ] && echo 155 || echo 100")
    local result = ab({ old, new, "--harness", adapter, "--max-time=600000" }).results[1]
    assert.same({ 0, "inconclusive" }, { result.change, result.verdict })
    assert.matches("long runs changed by", result.warnings[1])
  end)

  it_with_scripts("says which side crashed, hung or gave nothing", function()
    local adapter, old = scratch.file("a.lua", ADAPTER), script(TINY:format "echo 2e6")
    for body, said in pairs {
      ["echo oh >&2; kill -SEGV $$"] = "it was ended by a signal (Segmentation fault): oh",
      ["echo what"] = "it gave no time: what",
    } do
      local new = script(TINY:format(body))
      assert.equal(new .. ": " .. said, ab({ old, new, "--harness", adapter }).failures[1].error)
    end
    local hung = script "exec sleep 600"
    assert.matches("it hung", cli.refusal { "ab", "--programs", hung, hung, "--timeout=50ms" })
    assert.matches("not a program of a known harness", cli.refusal { "ab", "--programs", old, old })
  end)

  it_with_scripts("builds an earlier revision, which runs in its own checkout", function()
    local source = '#!/bin/sh\necho "BenchmarkA 1 $(cat cost) ns/op"'
    local folder = repository.new { cost = "100", ["bench.sh"] = source }
    local build = "mkdir -p out && cp bench.sh out/bench && chmod +x out/bench"
    output.save(folder .. "/cost", "120")
    assert(process.output { "sh", "-c", build .. " && cp out/bench other", cwd = folder })
    local expected = { BenchmarkA = "100 +20.0% regressed" }
    assert.same(expected, changes(ab { "--git=HEAD", "--build", build, "out/bench", cwd = folder }))
    assert.same(
      expected,
      changes(ab { "--git=HEAD", "--build", build, "out/bench", "other", cwd = folder })
    )
    assert.matches(
      "out/bench is not in revision HEAD; %-%-build must make it",
      cli.refusal { "ab", "--git=HEAD", "--programs", "out/bench", cwd = folder }
    )
  end)

  it_with_scripts("is inconclusive if a revision loads the working tree's library", function()
    local folder = repository.new {
      ["w.c"] = "int cost(void) { return 100; }",
      ["b.c"] = [[#include <stdio.h>
        int cost(void);
        int main(void) { printf("BenchmarkA 1 %d ns/op\n", cost()); }]],
    }
    output.save(folder .. "/w.c", "int cost(void) { return 150; }")
    local function built_with(rpath)
      local build = "cc -shared -fPIC w.c -o libw.so && cc b.c -o bench -L. -lw -Wl,-rpath,"
        .. rpath
      assert(process.output { "sh", "-c", build, cwd = folder })
      return ab({ "--git=HEAD", "--build", build, "bench", cwd = folder }).results[1]
    end
    local shared, apart = built_with(folder), built_with "'$ORIGIN'"
    assert.same(
      { "inconclusive", "regressed", {} },
      { shared.verdict, apart.verdict, apart.warnings }
    )
    assert.matches("from the working tree.*/libw%.so", shared.warnings[1])
  end)

  it("names a program that is not there, and options that do not go together", function()
    assert.equal("there is no program nowhere", cli.refusal { "ab", "--programs", "nowhere", "b" })
    assert.matches("takes two programs", cli.refusal { "ab", "--programs", "a" })
    assert.matches("goes with %-%-programs", cli.refusal { "ab", "--harness=go", "a", "b" })
  end)
end)
