local catalog = require "benchlab.trace.catalog"
local doubts = require "benchlab.trace.warnings"
local json = require "benchlab.format.json"
local layout = require "benchlab.layout"
local units = require "benchlab.format.units"

---A count without a noun has the one that the system uses.
local COUNTS = {
  { "records", "record" },
  { "cswitch", "context switch", "context switches" },
  { "ready", "ready event" },
  { "samples", "sample" },
  { "dpc" },
  { "isr" },
  { "hard_faults", "hard fault" },
  { "disk_reads", "disk read" },
  { "disk_writes", "disk write" },
  { "presents", "present" },
  { "kernel_presents", "kernel present" },
}

---@param tr Trace
---@return table counts for JSON
---@return string words
local function count(tr)
  local names, counts, words = {}, {}, {}
  for i, entry in ipairs(COUNTS) do
    local number = tr.info.counts[entry[1]]
    names[i], counts[entry[1]] = entry[1], number
    words[#words + 1] = number and units.counted(number, entry[2] or tr.words[entry[1]], entry[3])
  end
  return json.object(counts, names), table.concat(words, ", ")
end

---@param tr Trace
---@return string[]
local function find_missing(tr)
  local missing = {}
  for _, entry in ipairs(catalog.TABLES) do
    if entry.answers and not tr:has(entry.name) then
      local remedy = catalog.remedy(entry, tr.info) or "not on Linux"
      missing[#missing + 1] = ("%s: no %s (%s)"):format(
        entry.answers,
        catalog.events(entry, tr.info),
        remedy
      )
    end
  end
  return missing
end

layout.section "overview" {
  title = "Overview",
  about = "length, counts, the focus process, lost events, and what the trace cannot answer",
  uses = {},
  focus = true,

  ---@type fun(tr: Trace, out: Sheet, options: ReportOptions)
  build = function(tr, out, options)
    local info, focus, missing = tr.info, options.focus, find_missing(tr)
    local counts, counted = count(tr)
    local from, to = tr.span.ts, tr.span.ts + tr.span.dur
    local window = ("%s to %s, of %s"):format(
      units.moment(from),
      units.moment(to),
      units.time(info.last)
    )
    local dated, date = pcall(os.date, "!, %Y-%m-%d %H:%M:%S UTC", info.started_at)
    local facts = {
      { "Trace", tr.path },
      {
        "Simulated",
        info.simulated and "benchlab made this trace up; it says nothing about any real machine"
          or nil,
      },
      {
        "Recorded on",
        info.system
          .. ", "
          .. units.counted(info.cpus, "CPU")
          .. (info.started_at and dated and date or ""),
      },
      {
        "Length",
        units.time(tr.span.dur) .. (tr.span.dur < info.last and " (" .. window .. ")" or ""),
      },
      { tr == tr.whole and "Events" or "In the file", counted },
      { "Lost events", units.count(info.lost_events) },
      { "Focus", focus and tostring(focus) or "none: no process is seen to run" },
    }
    for i, question in ipairs(missing) do
      facts[#facts + 1] = { i == 1 and "Cannot tell" or "", question }
    end
    local to_allow = catalog.is_limited(info) and #missing > 0 and catalog.HOW_TO_ALLOW or nil
    facts[#facts + 1] = { "To record all", to_allow }
    out:facts(facts)

    out:data("duration_ns", tr.span.dur)
    out:data("from_ns", from)
    out:data("to_ns", to)
    out:data("simulated", info.simulated)
    out:data("system", info.system)
    out:data("cpus", info.cpus)
    out:data("lost_events", info.lost_events)
    out:data(
      "focus",
      focus and json.object({ pid = focus.pid, name = focus.name }, { "pid", "name" })
    )
    out:data("counts", counts)
    out:data("missing", missing)
    out:data("to_allow", to_allow)
    out:data("warnings", doubts(tr))
  end,
}
