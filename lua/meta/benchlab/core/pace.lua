---@meta benchlab.core.pace

local pace = {}

---A row for each few frames, from `ts` on: their `typical` length, the `limit` from which one is a
---hitch (nil where none can be), their `scene` counted from 1, and its `kind`: 1 for play, 2 for
---loading and 3 for a pause.
---@param frames Table with `ts` and `dur`, in order
---@param limits table<string, number> the members of bl_pace_limits
---@return Table
function pace.slices(frames, limits) end

---Adds each frame's time to the latest that is kept.
---@param frames Table in order
---@param kept Table `frames:where(...)`
---@return Table kept with that as `dur`, and how many `presents` it stands for
function pace.merge(frames, kept) end

return pace
