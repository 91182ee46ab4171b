return {
  about = "timers and switches",
  graphics = true,
  sections = { "overview", "dpc" },
  windows = { flags = "DPC+INTERRUPT+TIMER", stackwalk = "TimerSetPeriodic" },
  linux = { events = "cpu-clock/freq=499/ sched:sched_switch", stacks = "sched:sched_switch" },
}
