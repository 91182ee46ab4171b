-- The group Diag has processes, modules, disk I/O, hard faults, interrupts and compact switches.
return {
  about = "a broad recording, for WPA too",
  windows = { flags = "Diag", stackwalk = "Profile+CSwitch+ReadyThread" },
}
