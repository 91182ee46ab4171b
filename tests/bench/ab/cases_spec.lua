-- Real code on which a paired comparison is easily misled. The right values are a plain loop's.
-- These judge real timings, so `make bench-ab-cases` runs them, and `make test` does not.

local cli = require "tests.support.cli"
local core_machine = require "benchlab.core.machine"
local data = require "tests.support.data"
local json = require "benchlab.format.json"
local process = require "benchlab.system.process"

local function first_result(outcome)
  local result = assert(json.decode(outcome.out, outcome.err)).results[1]
  result.said = table.concat(result.warnings, "\n")
  return result
end

-- The test gets two functions, which run `ab` on two suites of the folder, and its run.sh.
local function case(name, title, test)
  data.it(title, "../cases/ab/" .. name, function(folder)
    local function ab(old, new, ...)
      return first_result(cli.run { "ab", old, new, "--json=-", cwd = folder, ... })
    end
    local function script(...)
      local program = { "sh", folder .. "/run.sh", cli.path, ... }
      table.insert(program, "--json=-")
      return first_result(assert(process.run(program)))
    end
    test(ab, script)
  end)
end

-- On a busy machine there may be no verdict, but then with a reason, and never a wrong one.
local function assert_slower(least, result)
  local is_excused = result.verdict == "inconclusive" and result.said:find "the machine was busy"
  assert(is_excused or result.verdict == "regressed" and result.change > least, json.encode(result))
end

describe("ab on real code", function()
  case("full-cache", "measures a cache once it is full", function(ab)
    assert_slower(5, ab("old.lua", "new.lua"))
  end)

  case("other-process", "counts the time that a body waits for another process", function(ab)
    local result = ab("old.lua", "new.lua", "--max-time=4s")
    assert_slower(0.1, result)
    assert.equal("wall", result.timing)
  end)

  case("busy-neighbour", "favours neither a thread nor its absence beside a load", function(_, run)
    local limits = "--max-time=3s"
    assert_slower(0.1, run("thread.lua", "inline-slower.lua", limits))
    local same = run("inline.lua", "thread.lua", limits, "--threshold=10")
    assert(same.verdict == "unchanged" or same.verdict == "inconclusive", json.encode(same))
  end)

  case("git-lua-path", "gives no verdict when the old side loads a new module", function(_, run)
    local result = run "--max-time=1s"
    assert(
      result.change > 5 or result.verdict == "inconclusive" and result.said:find "same file",
      json.encode(result)
    )
  end)

  case("threads", "does not pin threads to one CPU", function(ab)
    for _, suffix in ipairs { ".lua", "-unpinned.lua" } do
      local result = ab("old" .. suffix, "new" .. suffix, "--max-time=3s")
      if #core_machine.allowed() == 1 then return assert.matches("only one CPU", result.said) end
      assert_slower(0.1, result)
      assert.equal(suffix == ".lua", result.said:find "not pinned" ~= nil)
    end
  end)

  case("rare-stall", "counts a rare stall in the mean", function(ab)
    local result = ab("old.lua", "new.lua")
    assert_slower(0.2, result)
    assert.equal("proven", result.stalls)
  end)

  -- The new side does ten and forty times the work.
  for _, name in ipairs { "static-library", "git-shared-library" } do
    case(name, "shows the regression of " .. name, function(_, run)
      assert.is_true(run().change > 1)
    end)
  end

  case("optimised-away", "says once that a body was optimised away", function(ab)
    local _, count = ab("old.lua", "new.lua", "--max-time=1s").said:gsub("optimised away", "")
    assert.equal(1, count)
  end)
end)
