-- What the render thread did in the slowest frames.    slow-frames [HOW_MANY]

local slow = tr.frames:sort "-dur":take(math.tointeger(tonumber(... or 10)) or 10)

return tr.states
  :during(slow, { as = "frame", on = "thread" })
  :group(
    "frame",
    [[running = sum(state == 'running' and dur or 0),
    ready = sum(state == 'ready' and dur or 0), waiting = sum(state == 'waiting' and dur or 0)]]
  )
  :select "ts = frame.ts, dur = frame.dur, process = frame.process, running, ready, waiting"
  :sort "-dur"
