local bl = require "benchlab"
local layout = require "benchlab.layout"

layout.section "sampled" {
  title = "CPU samples",
  about = "samples by process and module, and the focus process's by function, with callers",
  needs = { "samples" },
  uses = { "samples", "stacks" },
  focus = true,

  ---@type fun(tr: Trace, options: ReportOptions): Table
  functions = function(tr, options)
    return tr.samples:where("process == $focus", options)
  end,

  ---@type fun(tr: Trace, out: Sheet, options: ReportOptions)
  build = function(tr, out, options)
    local modules = tr.samples:group("process, module", "samples = count()"):sort "-samples"
    local columns =
      "process = process.name, pid = process.pid, module, samples, share = share(samples, $all)"
    out:table(modules:select(columns, { all = #tr.samples }), {
      key = "by_module",
      title = "By process and module",
    })

    local own = tr.samples:where("process == $focus", options)
    local functions =
      own:group("symbol", "samples = count(), share = share(count(), $all)", { all = #own })
    out:table(functions:sort "-samples", {
      key = "by_function",
      title = ("By function, in %s"):format(options.focus),
      labels = { symbol = "function" },
    })

    local stacks = own:where "stack":group("stack", "n = count()")
    if #stacks == 0 then return end
    local all = stacks:value "sum(n)"
    local callers = tr:unwind(stacks)
      :where "not repeated"
      :group("symbol", "samples = sum(n), share = share(sum(n), $all)", { all = all })
    out:table(callers:sort "-samples", {
      key = "inclusive",
      title = ("With what they call, in its %s with a stack"):format(
        bl.units.counted(all, "sample")
      ),
      labels = { symbol = "function" },
    })
  end,
}
