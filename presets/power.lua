-- benchlab reports the samples. The idle states and frequencies are for other viewers, such as WPA.
return {
  about = "idle states, frequencies and samples",
  windows = { flags = "POWER+IDLE_STATES+PROFILE+CLOCKINT" },
  linux = {
    events = "cpu-clock/freq=999/ power:cpu_idle power:cpu_frequency",
  },
}
