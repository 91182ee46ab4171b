-- Whether hitches come at a fixed period, which suggests something that polls.

local rules = require "benchlab.trace.rules"

---@param times integer[] rising
---@param frame_time number a hitch starts with its frame, so it can be early by this much
---@return integer? period
return function(times, frame_time)
  if #times < rules.get "period_repeats" then return nil end
  local gaps = {}
  for i = 2, #times do
    gaps[i - 1] = times[i] - times[i - 1]
  end
  table.sort(gaps)
  local median = gaps[(#gaps + 1) // 2]
  local tolerance = math.max(rules.get "period_tolerance" * median, frame_time)
  -- Hitches that merely follow one another have no period.
  if tolerance > median / 10 then return nil end

  local total, regular = 0, 0
  for _, gap in ipairs(gaps) do
    if math.abs(gap - median) <= tolerance then
      total, regular = total + gap, regular + 1
    end
  end
  return regular >= rules.get "period_share" * #gaps and total // regular or nil
end
