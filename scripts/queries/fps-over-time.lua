-- Frames and the longest of them in each second.    fps-over-time [PROCESS]

local name = ...
local frames = name and tr.frames:where("process.name == $name", { name = name }) or tr.frames

return frames
  :group("process, second = bucket(ts, 1s)", "frames = count(), longest = max(dur)")
  :sort "process, second"
