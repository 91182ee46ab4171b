local layout = require "benchlab.layout"
local rules = require "benchlab.rules"

---For each stack, the innermost frame that is not the system's own wait code.
---@param tr Trace
---@param rows Table
---@return Table
local function sites_of(tr, rows)
  return tr:unwind(rows:where "stack":group "stack")
    :where("not $is_wait_code(module)", { is_wait_code = rules.matcher "wait_code" })
    :group("stack", "module = first(module), symbol = first(symbol)")
end

---@param tr Trace
---@param waits Table
---@return Table
local function find_sites(tr, waits)
  local stacks =
    waits:where "stack":group("stack, reason", "n = count(), time = sum(dur), longest = max(dur)")
  return stacks:join(sites_of(tr, stacks), { as = "site", on = "stack" }):group(
    "site = site.symbol or '(system code only)', reason",
    "count = sum(n), total = sum(time), max = max(longest)"
  )
end

layout.section "waits" {
  title = "Waits",
  about = "the focus process's wait reasons and wait sites, and who preempted it",
  needs = { "states" },
  uses = { "states", "stacks" },
  focus = true,

  ---@type fun(tr: Trace, options: ReportOptions): Table
  functions = function(tr, options)
    local waits = tr.states:where("process == $focus and state == 'waiting'", options)
    return sites_of(tr, waits):select "module"
  end,

  ---@type fun(tr: Trace, out: Sheet, options: ReportOptions)
  build = function(tr, out, options)
    local states = tr.states:where("process == $focus", options)
    local waits = states:where "state == 'waiting'"
    local totals = "count = count(), total = sum(dur), max = max(dur)"
    out:table(waits:group("reason", totals):sort "-total", {
      key = "by_reason",
      title = ("Why the threads of %s waited"):format(options.focus),
      empty = "They did not.",
    })
    if tr:has "stacks" then
      out:table(
        find_sites(tr, waits):sort "-total",
        { key = "by_site", title = "Where they waited" }
      )
    end

    local preemptions = states:where "preemptor":group("by = preemptor.process", totals)
    out:table(preemptions:select "name = by.name, pid = by.pid, count, total, max":sort "-total", {
      key = "preempted_by",
      title = "Who took their CPU, and how long until they ran again",
      empty = tr.info.quirks.some_processes and "That was not recorded." or "Nobody did.",
    })
  end,
}
