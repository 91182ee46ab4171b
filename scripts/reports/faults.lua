local layout = require "benchlab.layout"

layout.section "faults" {
  title = "Hard faults",
  about = "hard faults by process and by file, with their bytes and time",
  needs = { "faults" },
  uses = { "faults" },

  ---@type fun(tr: Trace, out: Sheet)
  build = function(tr, out)
    local totals = "count = count(), bytes = sum(bytes), total = sum(dur), max = max(dur)"
    local processes = tr.faults:group("process", totals):sort "-total"
    out:table(processes:select "name = process.name, pid = process.pid, count, bytes, total, max", {
      key = "by_process",
      title = "By process",
      empty = "There were none.",
    })
    out:table(tr.faults:group("file", totals):sort "-total", { key = "by_file", title = "By file" })
  end,
}
