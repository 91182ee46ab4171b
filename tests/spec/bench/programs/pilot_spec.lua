local full_runs = require "benchlab.bench.programs.full_runs"
local pilot = require "benchlab.bench.programs.pilot"

-- A side gives `cost(iterations, sample)` in ns for each, and may have `bytes`, `cpu_time`, `waits`,
-- `working_ns` (the rest of its cost is waiting), `delayed`, `setup_ns` and `command`.
local function run_of(side, wanted)
  local values, iterations, ns = { ["ns/op"] = {}, ["B/op"] = { side.bytes or 0 } }, {}, 0
  for i = 1, wanted.samples do
    values["ns/op"][i], iterations[i] = side.cost(wanted.iterations, i), wanted.iterations
    ns = ns + values["ns/op"][i] * wanted.iterations + (side.setup_ns or 0)
  end
  values["cpu-ns/op"] = side.cpu_time and values["ns/op"] or nil
  local cpu = ns * (1 - (side.waits or 0))
  if side.working_ns then cpu = side.working_ns * wanted.iterations * wanted.samples end
  local outcome =
    { cpu_ns = cpu, user_ns = cpu, system_ns = 0, delay_ns = ns * (side.delayed or 0) }
  outcome.elapsed_ns = ns + outcome.delay_ns
  return {
    values = values,
    iterations = iterations,
    outcome = outcome,
    command = side.command or {},
  }
end

local function plan(old, new, warmup_ns)
  local rules = { limit_ns = 20e9, may_pin = true, warmup_ns = warmup_ns }
  function rules.now()
    return 0
  end
  local function run(request)
    if request.watch then request.watch { follow = tostring } end
    return { run_of(old, request.wanted[1]), run_of(new or old, request.wanted[2]) }
  end
  local made = pilot.run(run, rules)
  full_runs.take(run, made, { old_ns = 100, new_ns = 100 }, function()
    return true
  end)
  return made
end

local function steady(ns, more)
  more = more or {}
  function more.cost(iterations)
    return ns + (iterations == 1 and 1e5 or 0)
  end
  return more
end

describe("the first runs of a program", function()
  it("give steady code short samples, of the same size on both sides", function()
    local made = plan(steady(100), steady(125))
    assert.same({ 3200, 3200 }, { made.wanted[1].iterations, made.wanted[2].iterations })
    assert.same({ 16, 1, true }, { made.wanted[1].samples, made.skipped, made.is_pinned })
    assert.equal(25, plan(steady(100), nil, 10e6).skipped)
  end)

  it("are not misled into samples of unequal length by interruptions", function()
    local interrupted = {}
    function interrupted.cost(_, sample)
      return sample == 2 and 100 or 1000
    end
    local made = plan(steady(100), interrupted)
    assert.equal(made.wanted[1].iterations, made.wanted[2].iterations)
  end)

  it("give the sides different iterations only if every run shows them far apart", function()
    local lucky, samples = {}, 0
    function lucky.cost()
      samples = samples + 1
      return samples == 4 and 30 or 100
    end
    local made = plan(steady(100), lucky)
    assert.same({ 4000, 4000 }, { made.wanted[1].iterations, made.wanted[2].iterations })
    assert.same(made.full.wanted[1], made.full.wanted[2])
    made = plan(steady(100), steady(25))
    assert.same({ 4000, 16000 }, { made.wanted[1].iterations, made.wanted[2].iterations })
  end)

  it("lengthen samples until they hold what only long ones saw", function()
    local collecting = {}
    function collecting.cost(iterations)
      return iterations < 20000 and 100 or 130
    end
    assert.equal(32000, plan(steady(100), collecting).wanted[2].iterations)
  end)

  it("lengthen samples until they hold a wait that only long ones saw", function()
    local flushing = { working_ns = 100 }
    function flushing.cost(iterations)
      return iterations < 20000 and 100 or 130
    end
    assert.equal(32000, plan(steady(100), flushing).wanted[2].iterations)
  end)

  it("lengthen samples where the sides allocate differently, or setting up is slow", function()
    assert.equal(4000, plan(steady(100, { bytes = 128 })).wanted[2].iterations)
    local alike = plan(steady(100, { bytes = 128 }), steady(100, { bytes = 136 }))
    assert.equal(4000, alike.wanted[2].iterations)
    local made = plan(steady(100, { bytes = 64 }), steady(100, { bytes = 128 }))
    assert.equal((16 << 20) // 128, made.wanted[2].iterations)
    assert.is_true(plan(steady(100, { setup_ns = 50e6 })).wanted[1].ns > 10e6)
  end)

  it("count CPU time only if the harness gives it, and neither side waits", function()
    local running = steady(100, { cpu_time = true })
    assert.equal("running", plan(running).timing)
    assert.equal("wall", plan(running, steady(100)).timing)
    assert.equal("wall", plan(running, steady(100, { cpu_time = true, waits = 0.03 })).timing)
    local own_clock = steady(100, { cpu_time = true, command = { has_own_clock = true } })
    assert.equal("wall", plan(own_clock).timing)
  end)

  it(
    "take other work out of samples that are too long to escape it, unless a side waits",
    function()
      assert.equal("wall", plan(steady(100, { delayed = 1 })).timing)
      assert.equal("wall", plan(steady(10e6)).timing)
      assert.equal("running", plan(steady(10e6, { delayed = 1 })).timing)
      local waiting = plan(steady(10e6, { delayed = 1, waits = 0.03 }))
      assert.same({ "wall", true }, { waiting.timing, waiting.is_interrupted })
    end
  )

  it("let the sides overlap only if the adapter asks, and their samples are short", function()
    local command = { may_overlap = true }
    assert.is_true(plan(steady(100, { command = command })).overlaps)
    assert.is_falsy(plan(steady(5e6, { command = command })).overlaps)
    assert.is_falsy(plan(steady(100)).overlaps)
  end)
end)

describe("the full runs of a program", function()
  -- It costs more in runs of over 200 ms, the first so many times.
  local function rarely(ns, times, more)
    more = more or {}
    function more.cost(iterations)
      times = times - (iterations > 2e6 and 1 or 0)
      return iterations > 2e6 and times >= 0 and ns or 100
    end
    return more
  end

  local function finding(made)
    local found = { old_ns = 100, new_ns = 100, change = 0 }
    return full_runs.check(
      { plan = made, estimate = found, verdict = "unchanged" },
      { metric = "time" }
    )
  end

  it("see work or waiting that is too rare for the other samples, on either side", function()
    local working = finding(plan(steady(100), rarely(155, 9)))
    assert.matches("long runs changed by %+55.0%%", working.says)
    assert.near(math.log(1.55), working.ratios[1], 1e-9)
    local waiting = finding(plan(rarely(200, 9, { working_ns = 100 }), steady(100)))
    assert.near(math.log(0.5), waiting.ratios[1], 1e-9)
  end)

  it("are made once for steady code, and again after a disturbance", function()
    assert.same({ 0 }, plan(steady(100)).full_ratios)
    local disturbed = plan(steady(100), rarely(155, 2))
    assert.equal(3, #disturbed.full_ratios)
    assert.is_nil(finding(disturbed))
  end)

  it("must be further off if there was time for fewer, and say so if for none", function()
    assert.is_nil(finding { full_ratios = { 0.1 } })
    assert.same({ 0.1 }, finding({ full_ratios = { 0.1, 0.2 } }).ratios)
    assert.matches("no time for a long run", finding(plan(steady(100, { setup_ns = 3e9 }))).says)
  end)
end)
