return {
  about = "where CPU time goes, and what threads wait for",
  windows = { flags = "PROFILE+CSWITCH+DISPATCHER", stackwalk = "Profile+CSwitch+ReadyThread" },
}
