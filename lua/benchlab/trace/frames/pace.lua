-- The pace of a stream of frames: its scenes, and its hitches, which are the frames that are slow
-- against their neighbours. The thresholds are settings in rules.lua.

local core = require "benchlab.core.pace"
local rules = require "benchlab.trace.rules"
local units = require "benchlab.format.units"

local pace = {}

local SETTINGS = {
  "hitch_factor",
  "hitch_excess",
  "hitch_spreads",
  "scene_factor",
  "long_frame",
  "loading_time",
  "pause_time",
}

local MOST_LISTED = 3

---@param frames Table of one stream, in order, with `ts` and a `dur` above 0
---@return Table slices a row for each few frames, with their `typical`, `limit` and `scene`
function pace.slices(frames)
  local limits = {}
  for _, name in ipairs(SETTINGS) do
    limits[name] = rules.get(name)
  end
  return core.slices(frames, limits)
end

---@param frames Table likewise
---@return Table paced the same, each with its slice as `pace`
function pace.with_limits(frames)
  return frames:asof(pace.slices(frames), { as = "pace" })
end

---@param paced Table
---@return Table
function pace.hitches(paced)
  return paced:where "dur >= pace.limit"
end

---@param paced Table
---@return Table frames those of play that are no hitches
function pace.ordinary(paced)
  return paced:where "dur < pace.limit"
end

---@param paced Table
---@return Table scenes `scene`, `ts`, `dur`, `kind` (play, loading or pause), `frames` and `avg_fps`
function pace.scenes(paced)
  return paced
    :group("scene = pace.scene, kind = pace.kind", "ts = min(ts), dur = sum(dur), frames = count()")
    :select [[scene, ts, dur, kind = kind == 1 and 'play' or kind == 2 and 'loading' or 'pause',
      frames, avg_fps = frames * 1s / dur]]
end

---@param scenes Table
---@param remark (fun(scene: Row): string?)? more to say of one
---@return string? sentence which says what was not taken for play
function pace.describe_excluded(scenes, remark)
  local apart, listed = scenes:where "kind ~= 'play'", {}
  if #apart == 0 then return nil end
  for scene in apart:sort "-dur":take(MOST_LISTED):sort "ts":rows() do
    local more = remark and remark(scene)
    listed[#listed + 1] = ("%s of %s at %.1f s%s"):format(
      scene.kind == "pause" and "a pause" or "loading",
      units.time(scene.dur),
      scene.ts / 1e9,
      more and (" (%s)"):format(more) or ""
    )
  end
  listed[#listed + 1] = #apart > MOST_LISTED and ("%d more"):format(#apart - MOST_LISTED) or nil
  return ("Set apart from play, and not counted as hitches: %s."):format(table.concat(listed, "; "))
end

---@param dur number
---@param typical number
---@return number frames how far a time is from a whole number of typical frames, from 0 to 0.5
function pace.off_multiple(dur, typical)
  local frames = dur / typical
  return math.abs(frames - math.floor(frames + 0.5))
end

return pace
