-- All that the explanation of a slow frame can use. On Windows, a minute on 24 CPUs is some 750 MB.
return {
  about = "which frames were slow, and why",
  graphics = true,
  windows = {
    flags = "DPC+INTERRUPT+CSWITCH+DISPATCHER+PROFILE+HARD_FAULTS+DISK_IO+DISK_IO_INIT+FILENAME",
    stackwalk = "Profile+CSwitch+ReadyThread",
  },
}
