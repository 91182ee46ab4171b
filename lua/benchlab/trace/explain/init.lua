-- Says why the frames of a process were slow, by trying the rules in force on each hitch.

local catalog = require "benchlab.trace.catalog"
local find_bound = require "benchlab.trace.explain.bound"
local frames = require "benchlab.trace.explain.frame"
local matching = require "benchlab.trace.explain.matching"
local neighbours_in = require "benchlab.trace.explain.neighbours"
local open_paths = require "benchlab.trace.explain.paths"
local pace = require "benchlab.trace.frames.pace"
local query = require "benchlab.format.query"
local rules = require "benchlab.trace.rules"
local streams = require "benchlab.trace.frames.streams"
local summary = require "benchlab.trace.explain.summary"
local units = require "benchlab.format.units"

local explain = {}

---@class Explainer: ExplainContext, RuleSet
---@field streams TraceStream[]
---@field frames Table those of its main streams in the window
---@field warnings string[]
---@field stutter number?
---@field package case_makers table<integer, fun(row: Row|OpenFrame): SlowFrame> by swap chain
---@field package bounds table<integer, table<integer, Bound>> by swap chain and scene
---@field package found Hitch[]?
local Explainer = {}
Explainer.__index = Explainer

---Frames that are examined together, which bounds the memory that it takes.
local BATCH = 64

---How many of a stream's longest scenes are given a bound.
local SCENES = 6

local KERNEL = query.table { { module = "[kernel]" } }

---The index is shared by all the explainers of a trace.
---@type table<Trace, Paths>
local paths_of = setmetatable({}, { __mode = "k" })

---@param rows (Row|OpenFrame)[] frames of this process, each with a thread
---@param with_evidence boolean?
---@return fun(): Explanation?, Row|OpenFrame|nil
function Explainer:each(rows, with_evidence)
  local done, batch = 0, {}
  return function()
    if done == #rows then return nil end
    if done % BATCH == 0 then
      local cases = {}
      for i = 1, math.min(BATCH, #rows - done) do
        cases[i] = self.case_makers[rows[done + i].swap_chain](rows[done + i])
      end
      -- Less often as the results grow, since each collection goes through them all.
      if done > 0 and done // BATCH % (1 + done // 2048) == 0 then collectgarbage() end
      batch = frames.examine(self, cases)
    end
    done = done + 1
    local found = matching.explain(self, batch[(done - 1) % BATCH + 1], with_evidence)
    found.title, found.facts = explain.title, explain.facts
    return found, rows[done]
  end
end

---@param row Row|OpenFrame
---@return Explanation
function Explainer:explain(row)
  return (assert(self:each({ row }, true)()))
end

---Frees the copies of tables that make explaining quick. They are made again when needed.
function Explainer:free_indexes()
  self.index = { threads = {} }
end

---The name that copies of older scripts call.
Explainer.tidy = Explainer.free_indexes

---@param a { ts: integer }
---@param b { ts: integer }
---@return boolean
local function is_earlier(a, b)
  return a.ts < b.ts
end

---Those of the main streams. One whose thread was not recorded cannot be examined.
---@return Hitch[] hitches in order of time
function Explainer:hitches()
  if self.found then return self.found end
  local rows, found = {}, {}
  ---@param row Row|OpenFrame
  ---@param why Cause
  ---@param lost integer
  local function add(row, why, lost)
    found[#found + 1] = {
      row = row,
      ts = row.ts,
      dur = row.dur,
      open = type(row) == "table",
      lost = math.max(lost, 0),
      cause = why.cause,
      culprit = why.culprit,
      says = why.says,
    }
  end
  for _, stream in ipairs(self.streams) do
    for row in pace.hitches(stream.paced):take(stream.is_main and #stream.paced or 0):rows() do
      if row.thread then
        rows[#rows + 1] = row
      else
        add(
          row,
          { cause = "unexplained", says = "its thread was not recorded" },
          row.dur - row.pace.typical
        )
      end
    end
    rows[#rows + 1] = stream.open
  end
  for why, row in self:each(rows) do
    add(assert(row), why, why.frame.excess.dur)
  end
  table.sort(found, is_earlier)
  self.found = found
  return found
end

---The statistic, which copies of older scripts ask for.
---@return Table frames those over --stutter times their stream's median
function Explainer:stutters()
  local medians = {}
  for i, stream in ipairs(self.streams) do
    medians[i] = { swap_chain = stream.address, median = stream.median }
  end
  return self.frames
    :join(query.table(medians, "swap_chain, median"), { as = "stream", on = "swap_chain" })
    :where("dur > $factor * stream.median", { factor = self.stutter or 2 })
end

---@param count integer
---@return (Row|OpenFrame)[] rows of that many hitches, slowest first
---@return Hitch[] hitches the same
function Explainer:slowest(count)
  local hitches, rows = {}, {}
  for _, hitch in ipairs(self:hitches()) do
    hitches[#hitches + 1] = hitch.row.thread and hitch or nil
  end
  table.sort(hitches, function(a, b)
    return a.dur > b.dur or a.dur == b.dur and a.ts < b.ts
  end)
  for i = 1, math.min(count, #hitches) do
    rows[i] = hitches[i].row
  end
  return rows, table.move(hitches, 1, #rows, 1, {})
end

---@param swap_chain integer
---@return Bound? bound of its longest scene of play; nil but for a main stream
---@return table<integer, Bound> by_scene those of its longest scenes and its slowest, by number
function Explainer:bound(swap_chain)
  for _, stream in ipairs(self.streams) do
    if stream.address == swap_chain and stream.is_main then
      local scenes, found = pace.scenes(stream.paced), self.bounds[swap_chain]
      local play = scenes:where "kind == 'play'":sort "-dur"
      if not found then
        found = {}
        for _, some in ipairs {
          scenes:sort "-dur":take(SCENES),
          play:take(1),
          play:sort "avg_fps":take(1),
        } do
          for scene in some:rows() do
            found[scene.scene] = found[scene.scene] or find_bound(self, stream, scene)
          end
        end
        self.bounds[swap_chain] = found
      end
      local main = play[1] or scenes:sort "-dur"[1]
      return main and found[main.scene], found
    end
  end
  return nil, {}
end

---A slowdown that lasts is a scene, and has no hitches, but is felt all the same.
---@param stream TraceStream
---@return string?
function Explainer:slowdown(stream)
  local play = pace.scenes(stream.paced):where "kind == 'play'"
  local usual, slowest = play:sort "-dur"[1], play:sort "avg_fps"[1]
  if not usual or slowest.avg_fps > usual.avg_fps / 1.5 then return nil end
  local bound = select(2, self:bound(stream.address))[slowest.scene]
  return ("For %s from %.1f s it ran at %.1f FPS instead of %.1f%s."):format(
    units.time(slowest.dur),
    slowest.ts / 1e9,
    slowest.avg_fps,
    usual.avg_fps,
    bound and (": %s"):format(summary.name(bound)) or ""
  )
end

---A stretch that was taken for loading may be the very trouble, so its longest frame is explained.
---@return string?
function Explainer:about_scenes()
  local sentences = {}
  for _, stream in ipairs(self.streams) do
    sentences[#sentences + 1] = stream.is_main and self:slowdown(stream) or nil
    sentences[#sentences + 1] = stream.is_main
        and pace.describe_excluded(pace.scenes(stream.paced), function(scene)
          local own =
            stream.paced:where("thread and pace.scene == $number", { number = scene.scene })
          local found = own[1] and self:explain(own:sort "-dur"[1])
          return found
              and found.cause ~= "unexplained"
              and "its longest frame: " .. summary.name(found):gsub(" %((.*)%)$", ", %1")
            or nil
        end)
      or nil
  end
  return sentences[1] and table.concat(sentences, " ")
end

---@return Table causes the count of hitches and the time lost, by cause and culprit
---@return string verdict
function Explainer:summarise()
  local hitches, count = self:hitches(), 0
  for _, stream in ipairs(self.streams) do
    count = count + (stream.is_main and #stream.paced or 0)
  end
  local frame_time = self.frames:value "p50(dur)" or 0
  local totals = summary.by_cause(hitches, frame_time)
  local words, scenes = summary.in_words(hitches, totals, count, frame_time), self:about_scenes()
  return totals, words .. (scenes and " " .. scenes or "")
end

---@param found Explanation|Hitch
---@return string
function explain.title(found)
  local frame = found.frame or found
  return ("%s%s at %s, typically %s: %s"):format(
    frame.open and "A frame that never ended, " or "",
    units.time(frame.dur),
    units.moment(frame.ts),
    units.time(frame.dur - (found.lost or frame.excess.dur)),
    summary.name(found)
  )
end

---@param cause Cause
---@return string
local function share_of(cause)
  return cause.share and ("%.0f%%"):format(100 * cause.share) or ""
end

---@param found Explanation
---@return { [1]: string, [2]: string? }[] facts its causes, and what helps
function explain.facts(found)
  local is_shared = found.share and found.also[1]
  local facts = {
    {
      "Likely cause",
      found.says .. (is_shared and (" (%s of the lost time)"):format(share_of(found)) or ""),
    },
    { "Followed", #found.via > 0 and "the wait for " .. table.concat(found.via, ", then ") or nil },
  }
  for i, other in ipairs(found.also) do
    facts[#facts + 1] = {
      i == 1 and "Also" or "",
      ("%s%s: %s"):format(other.cause, other.share and ", " .. share_of(other) or "", other.says),
    }
  end
  facts[#facts + 1] = { "What helps", found.hint }
  return facts
end

---@param trace Trace
---@param rows Table the whole trace's frames of one process
---@param has_gpu boolean? they have GPU times from elsewhere
---@return Explainer
function explain.new(trace, rows, has_gpu)
  local whole = trace.whole
  whole:name_functions(function()
    return { KERNEL }
  end)
  paths_of[whole] = paths_of[whole] or whole:has "states" and open_paths(whole) or nil
  local self = setmetatable({
    trace = whole,
    index = { threads = {} },
    paths = paths_of[whole],
    streams = streams.of(trace, rows),
    case_makers = {},
    bounds = {},
    rules = {},
    not_checked = {},
    warnings = {},
    errors = {},
    failed = {},
  }, Explainer)

  local main = {}
  for _, stream in ipairs(self.streams) do
    self.case_makers[stream.address] = neighbours_in(stream)
    main[#main + 1] = stream.is_main and stream or nil
  end
  self.frames = #main == 1 and main[1].paced:where "thread"
    or trace
      :starting_in(rows:where "dur > 0 and thread")
      :join(query.table(main, "address"), { as = "main", on = { "swap_chain", "address" } })
      :where "main"

  local provider = {
    has = function(_, name)
      return trace:has(name) or (name == "gpu" and has_gpu)
    end,
  }
  for _, rule in ipairs((rules.in_force())) do
    if catalog.unmet(provider, rule.needs) then
      table.insert(self.not_checked, rule.name)
    else
      table.insert(self.rules, rule)
    end
  end
  return self
end

---That of a report's focus process: later calls give the same.
---@param trace Trace
---@param options ReportOptions
---@return Explainer
function explain.start(trace, options)
  if options.shared.explainer then return options.shared.explainer end
  local rows = trace.whole.frames:where("process == $focus", options)
  local measured, warning =
    require("benchlab.trace.logs.presentmon").with_gpu_busy(rows, trace, options)
  local self = explain.new(trace, measured or rows, measured ~= nil)
  self.warnings[1], self.stutter, options.shared.explainer = warning, options.stutter, self
  return self
end

return explain
