-- For audio drop-outs and input lag: what keeps a thread that is ready from running.
return {
  about = "interrupts, scheduling and samples",
  windows = {
    flags = "DPC+INTERRUPT+CSWITCH+DISPATCHER+PROFILE",
    stackwalk = "Profile+CSwitch+ReadyThread",
  },
}
