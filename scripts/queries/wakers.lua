-- Which threads and drivers end each thread's waits.    wakers [PROCESS]

local name = ...
local waits = tr.states:where "state == 'waiting' and (waker or driver)"
if name then waits = waits:where("process.name == $name", { name = name }) end

return waits
  :group("thread, waker, driver", "wakes = count(), waited = sum(dur)")
  :sort "-wakes"
  :take(30)
