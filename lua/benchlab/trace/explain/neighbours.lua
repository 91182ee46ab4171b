-- Finds the typical frames that a slow one is judged against.

local pace = require "benchlab.trace.frames.pace"
local rules = require "benchlab.trace.rules"

---@param rows Table in order of time
---@param ts integer
---@return integer count of those that start before a moment
local function count_before(rows, ts)
  local low, high = 0, #rows
  while low < high do
    local middle = (low + high + 1) // 2
    if rows[middle].ts < ts then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---With vsync, a frame that is a little late makes the next one wait for a whole refresh. Then the
---two together last a whole number of refreshes, and the cause lies in the first.
---@param before Row?
---@param row Row|OpenFrame
---@param typical number
---@return boolean
local function follows_late_frame(before, row, typical)
  if not before or before.ts + before.dur ~= row.ts then return false end
  return before.dur > 1.03 * typical
    and pace.off_multiple(row.dur, typical) > 0.03
    and pace.off_multiple(before.dur + row.dur, typical) < 0.02
end

---@param stream TraceStream
---@return fun(row: Row|OpenFrame): SlowFrame
return function(stream)
  local ordinary, each_side = pace.ordinary(stream.whole):where "thread", rules.get "neighbours"
  return function(row)
    local place = count_before(ordinary, row.ts)
    local here = stream.whole[math.max(count_before(stream.whole, row.ts + 1), 1)].pace
    -- A frame outside play is judged against the play next to it.
    local nearest = here.limit and here
      or (ordinary[place] or ordinary[place + 1] or { pace = here }).pace
    local case = { row = row, frames = { row }, usual = {}, typical = nearest.typical }
    local before = ordinary[place]
    if follows_late_frame(before, row, case.typical) then
      case.frames, place = { before, row }, place - 1
    end
    for i = math.max(place - each_side + 1, 1), math.min(place + each_side + #case.frames, #ordinary) do
      local other = ordinary[i]
      local is_apart = other.ts < case.frames[1].ts or other.ts > row.ts
      case.usual[#case.usual + 1] = is_apart and other.pace.scene == nearest.scene and other or nil
    end
    return case
  end
end
