-- Frame generation: telling the frames that a game rendered from those that were made up between
-- them.

local core = require "benchlab.core.pace"
local pace = require "benchlab.trace.frames.pace"

local generation = {}

---A present is part of a burst when its interval is under `short` of its scene's mean. A scene has
---generated frames when `regular` of its other presents lead a burst, and those are `slowest` apart:
---bursts at a higher rate than that are a game's own.
local BURSTS = { short = 0.3, regular = 0.85, fewest = 10, slowest = 4000000, most_in_one = 6 }

generation.merge = core.merge

---Unlabelled generation shows as bursts: a long interval, and then one or more that are nearly 0.
---@param frames Table of one stream, in order
---@return Table? rendered nil when no scene has such bursts
function generation.from_bursts(frames)
  -- Most streams have too few short frames, or sudden drops, to be worth a closer look.
  local short, long = frames:value "p5(dur), p95(dur)"
  if short > BURSTS.short * long then return nil end
  if (frames:value "p5(gap(dur))" or 0) > -BURSTS.slowest / 2 then return nil end

  local slices = pace.slices(frames):select "ts, scene"
  ---@param scenes Table with `scene` and `short`
  ---@return Table rendered each with its `slice`
  local function merged(scenes)
    local marked = frames:asof(slices:join(scenes, { as = "own", on = "scene" }), { as = "slice" })
    return core.merge(marked, marked:where "not (dur < slice.own.short)")
  end
  local scenes = frames
    :asof(slices, { as = "slice" })
    :group("scene = slice.scene", "short = $short * mean(dur)", BURSTS)
  local rendered = merged(scenes)
  local bursty = rendered
    :group(
      "scene = slice.scene, short = slice.own.short",
      "leaders = count(), bursts = count(presents > 1 and presents <= $most_in_one), each = mean(dur)",
      BURSTS
    )
    :where("bursts >= $fewest and bursts >= $regular * leaders and each >= $slowest", BURSTS)
  return #bursty == #scenes and rendered or #bursty > 0 and merged(bursty) or nil
end

return generation
