-- What is wrong with a trace as a whole, in words. It is said beside every result.

local coverage = require "benchlab.trace.coverage"
local units = require "benchlab.format.units"

local QUIRKS = {
  {
    "formats_missing",
    "perf describes its tracepoints at the end of the file, and that is missing or damaged, so "
      .. "switches, interrupts and disk I/O may be left out",
  },
  {
    "some_processes",
    "only some processes were recorded, so others' use of the CPUs is unknown",
  },
  {
    "samples_absent",
    "CPU samples were asked for, but there are none, so running code has no names; Windows can "
      .. "withhold them while Defender's real-time protection or another profiler has the sampler",
  },
  { "user_code_only", "time in the kernel has no samples" },
  {
    "kernel_unnamed",
    "without the kernel's symbols, a sleep cannot be told from another wait: as root, copy "
      .. "/proc/kallsyms of the machine that was recorded beside this file",
  },
  { "unwound_later", "stacks from --call-graph dwarf end with the kernel; record with -g" },
  {
    "switches_without_cpu",
    "the switches name no CPU, and are left out; record with --sample-cpu",
  },
  {
    "other_namespace",
    "perf ran in a container, whose thread ids are not the scheduler's, so threads are mixed up "
      .. "or unnamed; record outside it",
  },
  { "faults_sampled", "only some major faults were recorded; record -e major-faults/period=1/" },
  { "faults_untimed", "major faults have no length; also record -e page-faults/period=1/" },
  { "other_clock", "the presents are on another clock, and are left out; record with -k mono" },
  { "presents_overwritten", "the log of presents was full, and its oldest are gone" },
}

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
  if info.sampler_throttles > 0 then
    warn(
      "the kernel throttled the sampling %s, so some busy stretches have too few samples; record "
        .. "with a lower -F or a higher -c",
      units.counted(info.sampler_throttles, "time")
    )
  end
  if info.frequency == 0 then
    warn "the samples have no times, so `ts` gives only their order; record with -T"
  end
  if info.complete_from > trace.span.ts then
    warn(
      "this circular trace has wrapped, and some CPUs' events start only at %s; use --from there",
      units.moment(info.complete_from)
    )
  end
  warnings[#warnings + 1] = coverage.warning(trace)
  if info.inferred_states then
    warn "the context switches are compact, so whether a thread waited or was preempted is inferred"
  end
  if info.run and info.run.problem then warn("%s", info.run.problem) end
  if info.notes_problem then
    warn(
      "%s; without it, a delay counts as recorded, and functions may lack names",
      info.notes_problem
    )
  end
  if trace.context.problem then
    warn("%s; without it, files have no names", trace.context.problem)
  end
  if trace.inventory.is_void then
    warn(
      "there are over 65,536 types of event, or 32 MiB of their schemas, so only the built-in events "
        .. "are read; record fewer providers"
    )
  end
  trace.inventory:described() -- which finds what is wrong with the layouts in the trace
  table.move(trace.inventory.problems, 1, #trace.inventory.problems, #warnings + 1, warnings)
  for _, quirk in ipairs(QUIRKS) do
    warnings[#warnings + 1] = info.quirks[quirk[1]] and quirk[2] or nil
  end
  return warnings
end
