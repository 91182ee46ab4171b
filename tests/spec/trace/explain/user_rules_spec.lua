local cli = require "tests.support.cli"
local explanations = require "tests.support.explanations"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local MS = traces.MS
local analyse, explain = explanations.analyse, explanations.explain

describe("a user's rules", function()
  local HEAD = 'local rules = require "benchlab.rules"\n'

  it("add, change and remove", function()
    local path = scratch.file("mine.lua", HEAD .. [[
      rules.remove "shader_compile"
      rules.change "sleep" { limits = { share = 2 } }
      rules.add "mine" {
        before = "cpu_bound", needs = { "samples" }, limits = { share = 0.3 },
        test = function(frame, limit)
          local hits = frame.samples:where "module == 'd3dcompiler_47.dll'"
          if #hits > limit.share * #frame.samples then
            return { says = "found", evidence = hits:group("module", "n = count()") }
          end
        end,
      }]])
    local report = analyse(traces.demo(), "--rules", path, "--explain", "10")
    assert.same(
      { "mine", "found", "d3dcompiler_47.dll" },
      { report.explain[1].cause, report.explain[1].says, report.explain[1].evidence[1].module }
    )
    assert.equal("waiting", report.explain[9].cause)
    local listed = cli.ok { "rules", "--rules", path }
    assert.matches(
      "\nmine +share = 0.3 +samples +" .. path:gsub("%p", "%%%0") .. ":4\ncpu_bound ",
      listed
    )
    assert.matches(
      "\nsleep +share = 2 .*scripts/causes/sleep.lua:%d+, changed at [^\n]*mine.lua:3",
      listed
    )
  end)

  it("lead over later ones when they are put in front, or measure no share", function()
    local function cause_with(code)
      return explain(
        { { "storm", 20 * MS }, { "preempt", 80 * MS } },
        "--rules",
        scratch.file("r.lua", HEAD .. code)
      ).cause
    end
    local always =
      'rules.add "mine" { %s test = function() return { says = "", evidence = {} } end }'
    assert.equal("contention", cause_with "")
    assert.equal("drivers", cause_with 'rules.change "drivers" { before = "contention" }')
    assert.equal("mine", cause_with(always:format 'after = "stopped",'))
    assert.equal("contention", cause_with(always:format ""))
    assert.equal(
      "contention",
      cause_with [[
      rules.add "mine" { before = "stopped", test = function(frame)
        return frame:claim(0, function(part) return part.state == "interrupt" end)
          and { says = "", evidence = {} }
      end }]]
    )
  end)

  it("see a stop that is clipped to the frame", function()
    local path = scratch.file("r.lua", HEAD .. [[
      rules.add "mine" { before = "stopped", test = function(frame)
        local last, wrong = frame.states:value "max(stop), count(stop ~= ts + dur)"
        return { says = ("%d %d"):format(frame.ts + frame.dur - last, wrong), evidence = {} }
      end }]])
    assert.equal("0 0", explain({ { "sleep", 50 * MS } }, "--rules", path).says)
  end)

  it("come from the configuration folder, never from the current one or the trace's", function()
    local removal = HEAD .. 'rules.remove "shader_compile"'
    local here = scratch.folder {
      ["rules.lua"] = removal,
      ["game.etl"] = require("benchlab.system.files").read(traces.demo()),
    }
    assert.equal(
      "shader_compile",
      cli.json { "trace", "analyze", "game.etl", cwd = here }.explain[1].cause
    )
    local env = { XDG_CONFIG_HOME = scratch.folder { ["benchlab/rules.lua"] = removal } }
    assert.equal(
      "cpu_bound",
      cli.json { "trace", "analyze", traces.demo(), env = env }.explain[1].cause
    )
  end)

  it("can be a whole copy of the shipped file", function()
    local path = scratch.file "rules.lua"
    cli.ok { "init", "rules", "-o", path }
    assert.same(analyse(traces.demo()), analyse(traces.demo(), "--rules", path))
  end)

  it("can be a changed copy of one cause, which keeps its place in the order", function()
    local copied = cli.ok { "init", "causes/shader_compile", "-o", "-" }
    local changed = copied:gsub("compiling shaders in", "building pipelines in")
    local path = scratch.file("shader_compile.lua", changed)
    local env =
      { XDG_CONFIG_HOME = scratch.folder { ["benchlab/causes/shader_compile.lua"] = changed } }
    for _, report in ipairs {
      analyse(traces.demo(), "--rules", path),
      cli.json { "trace", "analyze", traces.demo(), env = env },
    } do
      assert.matches("building pipelines in", report.explain[1].says)
    end
    local function order(...)
      return (cli.ok({ "rules", ... }):match "^(.-)\n\n":gsub(" [^\n]*", ""))
    end
    assert.equal(order(), order("--rules", path))
  end)

  it("are refused at their line when they name what is not there", function()
    for code, message in pairs {
      ['rules.change "driver" {}'] = "unknown rule 'driver' (did you mean 'drivers'?)",
      ['rules.change "drivers" { limits = { shar = 1 } }'] = "unknown limit 'shar' (did you mean 'share'?)",
      ['rules.add "sleep" { test = print }'] = "there is already a rule 'sleep': use rules.change",
      ['rules.add "x" { test = print, needs = { "sample" } }'] = "unknown table 'sample' (did you mean 'samples'?)",
      ['rules.add "x" { test = print, befor = "sleep" }'] = "unknown field 'befor' (did you mean 'before'?)",
      ['rules.include { "driver" }'] = "unknown cause 'driver' (did you mean 'drivers'?)",
      ["rules.set { neighbors = 3 }"] = "unknown setting 'neighbors' (did you mean 'neighbours'?)",
    } do
      local path = scratch.file("r.lua", HEAD .. code)
      assert.equal(path .. ":2: " .. message, cli.refusal { "rules", "--rules", path })
    end
  end)

  it("are named with their line when they raise, and the report still prints", function()
    local path = scratch.file(
      "r.lua",
      HEAD
        .. 'rules.add "bad" { before = "hard_faults", test = function(frame)\nreturn frame.sampels end }'
    )
    local result = cli.run { "trace", "analyze", traces.demo(), "--rules", path }
    assert.equal(2, result.status)
    assert.matches(
      "^benchlab: rule 'bad' [^\n]*r.lua:3: unknown field 'sampels' %(did you mean 'samples'%?%)\n$",
      result.err
    )
    assert.matches("shader_compile.*DPCs and ISRs", result.out)
  end)
end)
