-- The lightest recording: which drivers hold up the CPUs.
return {
  about = "how long each driver's DPCs and ISRs take",
  sections = { "dpc", "presentmon" },
  windows = { flags = "DPC+INTERRUPT" },
  linux = {
    events = "irq:irq_handler_entry irq:irq_handler_exit irq:softirq_entry irq:softirq_exit",
  },
}
