-- The stalls that can be planted, each with the cause that it should be given.
--
-- A culprit is a list of patterns. "work" stands for the module in which an engine does planted
-- work, and "memory" for those that touch its fresh memory. Those marked `outside` are the work of
-- disturb.c.

-- stylua: ignore
return {
  { name = "work", cause = "cpu_bound", culprit = "work" },
  { name = "sleep", cause = "sleep" },
  { name = "timeout", cause = "sleep" },
  { name = "sleeper", cause = "sleep" },
  { name = "thread", cause = "blocked", culprit = { "^physics$" } },
  { name = "chain", cause = "blocked", culprit = { "^loader$" } },
  { name = "server", cause = "blocked", culprit = { "^server$" } },
  { name = "read", cause = "disk_io", culprit = { "^level%.pak$" } },
  { name = "reader", cause = "disk_io", culprit = { "^level%.pak$" } },
  { name = "direct", cause = "disk_io", culprit = { "^music%.pak$" } },
  { name = "sync", cause = "disk_io", culprit = { "^save%.dat$" } },
  { name = "mapped", cause = "hard_faults", culprit = { "^textures%.pak$" } },
  { name = "memory", cause = "soft_faults", culprit = "memory" },
  { name = "shader", cause = "shader_compile", culprit = { "^libLLVM", "^swrast_dri", "^libgallium" } },
  { name = "rivals", cause = "contention", culprit = { "^rivals$" }, outside = true, controller = "cpu" },
  { name = "stop", cause = "stopped", culprit = { "signal" }, outside = true },
  { name = "debugger", cause = "stopped", culprit = { "debugger" }, outside = true },
  { name = "freeze", cause = "stopped", culprit = { "cgroup" }, outside = true, controller = "freezer" },
  { name = "throttle", cause = "stopped", culprit = { "cgroup" }, outside = true, controller = "cpu" },
  -- The last of every run: the game sleeps until it is killed.
  { name = "hang", cause = "sleep", is_open = true },
}
