-- Frame generation: telling the frames that a game rendered from those that were made up between
-- them.

local pace = require "benchlab.frames.pace"

local generation = {}

---A present is part of a burst when its interval is under `short` of its scene's mean. A scene has
---generated frames when `regular` of its other presents lead a burst, and those are `slowest` apart:
---bursts at a higher rate than that are a game's own.
local BURSTS = { short = 0.3, regular = 0.85, fewest = 10, slowest = 4000000, most_in_one = 6 }

---Adds each frame's time to the latest that was rendered.
---@param frames Table
---@param rendered Table some of them
---@return Table rendered with `dur` up to the next, and its number of `presents`
function generation.merge(frames, rendered)
  local totals = frames
    :asof(rendered, { as = "leader" })
    :where "leader"
    :group("ts = leader.ts", "dur = sum(dur), presents = count()")
  return rendered
    :join(totals, { as = "all", on = "ts" })
    :select "*, dur = all.dur or dur, presents = all.presents or 1"
end

---Unlabelled generation shows as bursts: a long interval, and then one or more that are nearly 0.
---@param frames Table of one stream, in order
---@return Table? rendered nil when no scene has such bursts
function generation.from_bursts(frames)
  -- Most streams have too few sudden drops to be worth a closer look.
  if (frames:value "p5(gap(dur))" or 0) > -BURSTS.slowest / 2 then return nil end

  local paced = pace.judge(frames)
  local means = paced:group("scene = pace.scene", "mean = mean(dur)")
  local marked = paced
    :join(means, { as = "own", on = { "pace.scene", "scene" } })
    :select("*, is_short = dur < $short * own.mean", BURSTS)
  local bursty = generation
    .merge(marked, marked:where "not is_short")
    :group(
      "scene = pace.scene",
      "leaders = count(), bursts = count(presents > 1 and presents <= $most_in_one), each = p50(dur)",
      BURSTS
    )
    :where("bursts >= $fewest and bursts >= $regular * leaders and each >= $slowest", BURSTS)
  if #bursty == 0 then return nil end
  local rendered = marked
    :join(bursty, { as = "bursty", on = { "pace.scene", "scene" } })
    :where "not (is_short and bursty)"
  return generation.merge(frames, rendered)
end

return generation
