-- For audio drop-outs and input lag: what keeps a thread that is ready from running.
return {
  about = "interrupts, scheduling and samples",
  windows = {
    flags = "DPC+INTERRUPT+CSWITCH+DISPATCHER+PROFILE",
    stackwalk = "Profile+CSwitch+ReadyThread",
  },
  linux = {
    events = [[
      cpu-clock/freq=999/
      sched:sched_switch sched:sched_waking sched:sched_wakeup_new
      irq:irq_handler_entry irq:irq_handler_exit irq:softirq_entry irq:softirq_exit
    ]],
    stacks = "cpu-clock sched:sched_switch sched:sched_waking",
  },
}
