-- Where the CPUs were sampled most, idle aside.    hot-functions [PROCESS]

local name = ...
local samples =
  tr.samples:where(name and "process.name == $name" or "thread.tid ~= 0", { name = name })

return samples
  :group("process, symbol", "samples = count(), share = share(count(), $all)", { all = #samples })
  :sort "-samples"
  :take(30)
