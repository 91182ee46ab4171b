-- The drivers with DPCs or ISRs above a limit. The guidance for a DPC is 100 us.    long-dpcs [US]

return tr.interrupts
  :where("dur > $limit * 1us", { limit = tonumber(... or 100) })
  :group("kind, module", "calls = count(), p99 = p99(dur), longest = max(dur), total = sum(dur)")
  :sort "-total"
