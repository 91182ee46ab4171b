-- What is wrong with a trace as a whole, in words. It is said beside every result.

local units = require "benchlab.units"

---@param trace Trace
---@return string[] warnings
return function(trace)
  local info, warnings = trace.info, {}
  local skipped, short = info.counts.skipped_bytes, info.counts.short_records

  ---@param message string
  ---@param ... string
  local function warn(message, ...)
    warnings[#warnings + 1] = message:format(...)
  end

  if info.cut_off then
    warn(
      "the file is cut off, and is analysed as far as it goes (%s); names that come at the end of "
        .. "a trace may be missing",
      units.time(info.last)
    )
  elseif skipped then
    warn("the file is damaged")
  end
  if skipped then
    warnings[#warnings] = ("%s: %s could not be read"):format(
      warnings[#warnings],
      units.bytes(skipped)
    )
  end
  if short then
    warn(
      "%s too short or impossible, and left out",
      units.counted(short, "record was", "records were")
    )
  end
  if info.lost_events > 0 or info.lost_buffers > 0 then
    warn(
      "the recorder lost %s and %s, so counts and times are too low; record less, or to a faster disk",
      units.counted(info.lost_events, "event"),
      units.counted(info.lost_buffers, "buffer")
    )
  end
  if info.complete_from > trace.span.ts then
    warn(
      "this circular trace has wrapped, and some CPUs' events start only at %s; use --from there",
      units.moment(info.complete_from)
    )
  end
  if info.inferred_states then
    warn "the context switches are compact, so whether a thread waited or was preempted is inferred"
  end
  return warnings
end
