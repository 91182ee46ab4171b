-- Says which frames `trace watch` saves a clip for. It is called for each frame as it ends, and
-- again and again for one that has been open for 100 ms.

local rules = require "benchlab.rules"

-- It knows only the frames before, so it asks a little less than a report does of a hitch, and
-- much less where frames are uneven.
local LENIENCE = 0.8

---@param frame LiveFrame
---@return boolean
return function(frame)
  local least = math.max(
    (rules.get "hitch_factor" - 1) * frame.typical,
    rules.get "hitch_excess",
    rules.get "hitch_spreads" * frame.spread / 2
  )
  return frame.dur - frame.typical >= LENIENCE * least
end
