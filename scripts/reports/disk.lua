local layout = require "benchlab.layout"

local TOTALS = [[
  reads = count(kind == 'read'), read_bytes = sum(kind == 'read' and bytes or 0),
  writes = count(kind == 'write'), write_bytes = sum(kind == 'write' and bytes or 0),
  service = sum(service)
]]
local LABELS = { read_bytes = "read", write_bytes = "written", service = "service time" }

layout.section "disk" {
  title = "Disk",
  about = "I/O by process and by file, and the distribution of service time",
  needs = { "disk" },
  uses = { "disk" },

  ---@type fun(tr: Trace, out: Sheet)
  build = function(tr, out)
    local processes = tr.disk:group("process", TOTALS):sort "-service"
    local columns =
      "name = process.name, pid = process.pid, reads, read_bytes, writes, write_bytes, service"
    out:table(
      processes:select(columns),
      { key = "by_process", title = "By process", labels = LABELS, empty = "There was none." }
    )
    out:table(
      tr.disk:group("file", TOTALS):sort "-service",
      { key = "by_file", title = "By file", labels = LABELS }
    )

    local service = tr.disk:group(
      "disk, kind",
      [[count = count(), mean = mean(service), p50 = p50(service), p90 = p90(service),
        p99 = p99(service), max = max(service), max_with_queue = max(dur)]]
    )
    out:table(service:sort "disk, kind", {
      key = "service",
      title = "Service time, which leaves out waiting behind other requests",
      labels = { max_with_queue = "max with the wait" },
    })
  end,
}
