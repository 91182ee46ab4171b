-- Every module that the shipped sections require, and every function of those that they call.

local catalog = require "benchlab.trace.catalog"
local doubts = require "benchlab.trace.doubts"
local explain = require "benchlab.explain"
local json = require "benchlab.json"
local layout = require "benchlab.layout"
local presentmon = require "benchlab.frames.presentmon"
local query = require "benchlab.query"
local summary = require "benchlab.frames.summary"
local units = require "benchlab.units"

layout.section "my_facts" {
  title = "Facts",
  about = "what the overview is made of",
  before = "overview",
  uses = {},
  focus = true,
  build = function(tr, out, options)
    local info, remedies = tr.info, {}
    for _, entry in ipairs(catalog.TABLES) do
      if entry.name == "ready" then remedies = { entry.answers, entry.events, catalog.remedy(entry, info) } end
    end
    assert(#remedies == 3 and not catalog.is_limited(info) and #catalog.HOW_TO_ALLOW > 0)
    assert(tr.path and tr == tr.whole and tr.span.dur <= info.last)
    out:heading "A heading"
    out:facts { { "Label", "text" }, { "Left out" } }
    out:note "A note."
    out:warn "a warning"
    out:conclude "A conclusion."
    out:data("focus", json.object({ pid = options.focus.pid, name = options.focus.name }, { "name", "pid" }))
    out:data("info", { info.system, info.cpus, info.simulated, info.lost_events, info.counts.presents })
    out:data("doubts", doubts(tr))
    out:data("units", {
      units.count(12345),
      units.counted(1, "switch", "switches"),
      units.counted(2, "frame"),
      units.moment(1500000000),
      units.percent(0.25),
      units.time(1500000),
    })
    out:table(query.table({ { name = "a", dur = 5 }, { name = "b", dur = 7 } }, "name, dur:time"), {
      key = "rows",
      title = "Rows",
      empty = "None.",
      labels = { dur = "length" },
      whole = true,
      bar = "dur",
    })
  end,
}

layout.section "my_frames" {
  title = "My frames",
  after = "frames",
  needs = { "frames", "states|samples" },
  uses = { "frames" },
  focus = true,
  build = function(tr, out, options)
    local streams, warning = summary.streams_of_trace(tr, options.focus)
    assert(not warning and #summary.APPROXIMATE_GPU > 0)
    summary.write(out, streams, options.stutter)
  end,
}

layout.section "my_log" {
  title = "My log",
  uses = {},
  build = function(tr, out, options)
    local log, problem = presentmon.log(tr, options)
    if log then summary.write_log(out, log, options.stutter) end
    if problem and options.presentmon then out:fail(problem) end
  end,
}

layout.section "my_causes" {
  title = "My causes",
  needs = { "frames" },
  focus = true,
  functions = function(tr, options) return tr.samples:where("process == $focus", options):select "module" end,
  build = function(tr, out, options)
    local explainer = explain.start(tr, options)
    local causes, verdict = explainer:summarise()
    options.shared.my_verdict = assert(verdict)
    out:table(causes:select "cause, count, longest, period", { member = "my_stutters" })
    local entries = {}
    for row in explainer.frames:sort "-dur":take(options.explain):rows() do
      local found = explainer:explain(row, true)
      assert(found.says and found.also and found.frame.trace and found.frame.excess.dur)
      out:heading(explain.title(found))
      out:table(found.evidence, { key = false, title = "Evidence" })
      entries[#entries + 1] = json.object({ cause = found.cause, culprit = found.culprit, via = found.via }, {})
    end
    out:data(nil, entries)
    explainer:tidy()
    assert(#explainer.not_checked == 0 and #explainer.errors == 0 and type(explainer.warnings) == "table")
  end,
}

layout.remove "disk"
layout.order { "my_causes", "my_facts" }
