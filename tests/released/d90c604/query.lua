-- Every method of a trace and of a table, and every function of an expression.

local exe = ...
local answers = {}
local function answer(name, ...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = type(words[i]) == "number" and ("%.10g"):format(words[i]) or tostring(words[i])
  end
  answers[#answers + 1] = { name = name, answer = table.concat(words, " ") }
end

local t = bl.table({
  { ts = 0, dur = 10, key = "a" },
  { ts = 10, dur = 30, key = "b" },
  { ts = 50, dur = 20, key = "a" },
}, "ts:moment, dur:time, key")
local names = bl.table({ { key = "a", word = "first" } }, "key, word")
local upper = { upper = string.upper, row = t[3] }

answer("aggregates", t:value "count(), count(dur > 10), sum(dur), min(dur), max(dur), mean(dur), first(key)")
answer("percentiles", t:value "median(dur), p75(dur), p99.9(dur), max(gap(ts)), sum(dur) / count()")
local row = t:select "*, a = abs(-dur), r = round(dur / 7), b = bucket(dur, 8), p = pow2(dur), s = share(dur, 40)"[2]
answer("functions", row.key, row.a, row.r, row.b, row.p, row.s)
answer("times", t:value "first(7ns + 100us + 1.5ms + 2s)")
answer("where", #t:where("$upper(key) == 'A' and not (dur == $row.dur or key .. 'x' == 'bx')", upper))
answer("group", table.unpack((t:group("key", "total = sum(dur)"):sort "-total, key":values "total")))
answer("during", t:during { ts = 5, dur = 10 }:value "count(), sum(dur)")
answer("asof", t:asof(t:where "key == 'b'", { as = "last" }):value "count(last)")
answer("join", t:join(names, { as = "named", on = "key" }):value "count(named), first(named.word)")
answer("self", t:select "me = self":take(1)[1].me.dur)
answer("columns", #t:columns(), t:columns()[1].name, #t:describe(), type(t:format(2)), type(t.csv))

local frames = tr.frames:where("process.name == $exe", { exe = exe })
local slow = frames:sort "-dur":take(1)
answer("frames", #frames, slow[1].dur, tr:has "states", tr.span.ts)
for state in tr.states:during(slow, { as = "frame", on = "thread" }):group("state", "sum(dur)"):sort "state":rows() do
  answer(state.state, state["sum(dur)"])
end
answer("unwind", tr:unwind(tr.samples):value "count(), max(depth), count(repeated)")
local window = tr:window(10000000, 30000000)
answer("window", #window.frames, #window:starting_in(tr.frames))
answer("open", #require("benchlab").open(tr.path).frames, (require("benchlab").open "no-such.etl"))

return bl.table(answers, "name, answer")
