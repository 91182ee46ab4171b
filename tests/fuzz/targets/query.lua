-- Expressions. The first byte picks what takes them, and a second list follows a line end.

local harness = require "tests.fuzz.harness"
local traces = require "tests.support.traces"

local rows, bindings, results

local USES = {
  w = function(a)
    return rows:where(a, bindings)
  end,
  s = function(a, b)
    return rows:select(a, bindings):where(b == "" and "true" or b, bindings)
  end,
  g = function(a, b)
    return rows:group(a, b, bindings)
  end,
  o = function(a)
    return rows:sort(a, bindings)
  end,
  d = function(a, b)
    return rows:select(a, bindings):during(rows:take(9), { as = "r", on = b })
  end,
  a = function(a, b)
    return rows:asof(rows:select(a, bindings), { as = "r", on = b })
  end,
  j = function(a, b)
    return rows:join(rows:group(a, "n = count()", bindings), { as = "r", on = { b, a } })
  end,
}

local SEEDS = {
  "wdur > 100us and not (state == 'running' or thread.process.name .. \"x\" ~= $s)",
  "wts >= $row.ts and ts < 2.5ms and $f(reason) and thread == $row.thread",
  "s*, a = -dur // 3 % 7 ^ 2, b = abs(ts / 0x10 - 1e3), c = bucket(ts, 1ms), d = pow2(dur), self\na ~= nil",
  "se = share(dur, $n), f = round($x * 1s), g = stack, h = $f(cpu, dur) or 0, i = cpu .. ''",
  "gthread, state\nn = count(), p99.9(dur), sum(dur) / count(waker), max(gap(ts)), "
    .. "first(reason), mean(cpu), median(ts)",
  "o-dur, thread.name, reason",
  "dts, dur = dur * 9, thread\nthread",
  "ats = ts - 5, cpu\ncpu",
  "jprocess, cpu\nprocess, cpu + 1",
  'f/size:(1k OR /^2/) AND -.unit:"B/op" *',
  "p/size@num,.name@(A B),goos@alpha,.config",
}

return {
  seeds = function()
    rows = require("benchlab").open((traces.game { frames = 3 })).states
    bindings = { row = rows[20], s = "text", n = 7, x = 0.5, f = tostring }
    results =
      harness.file("go.txt", "goos: x\nBenchmarkA/size=1k 1 2 ns/op\nBenchmarkB/size=2 1 3 B/op\n")
    return SEEDS
  end,

  try = function(bytes)
    local use, a, b = bytes:match "^(.?)([^\n]*)\n?(.*)"
    if use == "f" or use == "p" then
      return harness.run { "stat", results, (use == "f" and "--filter=" or "--row=") .. a }
    end
    local ok, result = pcall(USES[use] or USES.w, a, b)
    if not ok then return harness.judge(result) end
    assert(utf8.len(result:format(3)))
  end,
}
