-- The longest times that a thread could have run but did not, and who had its CPU.    starved [HOW_MANY]

local longest =
  tr.states:where "state == 'ready'":sort "-dur":take(math.tointeger(tonumber(... or 20)) or 20)

return tr.states
  :where "state == 'running'"
  :during(longest, { as = "wait", on = "cpu" })
  :group("wait, thread", "held = sum(dur)")
  :sort "-held"
  :group("wait", "holder = first(thread), held = first(held)")
  :select "ts = wait.ts, dur = wait.dur, thread = wait.thread, cpu = wait.cpu, holder, held"
  :sort "-dur"
