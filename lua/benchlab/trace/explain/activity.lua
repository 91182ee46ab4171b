-- What a sample in the kernel was doing, and for whom, from its stack.

local rules = require "benchlab.trace.rules"

---Adds three columns to samples:
---  `activity`     "fault" or "file" for the kernel's work on one; else "recorder", or nil
---  `caller`       of a sample in the kernel, the module that entered it
---  `by_recorder`  it would not have been running without the recording
---@param trace Trace
---@param samples Table
---@return Table
return function(trace, samples)
  local lists = {
    is_kernel = rules.matcher "kernel_code",
    is_fault = rules.matcher "fault_code",
    is_file = rules.matcher "file_code",
    is_recorder = rules.matcher "recorder_code",
  }
  local stacks =
    trace:unwind(samples:where("stack and $is_kernel(module)", lists):group "stack"):group(
      "stack",
      [[fault = count($is_fault(symbol)), file = count($is_file(symbol)),
      recorder = count($is_recorder(symbol)),
      caller = first(not $is_kernel(module) and module ~= 'unknown' and module or nil)]],
      lists
    )
  return samples
    :join(stacks, { as = "kernel", on = "stack" })
    :select(
      "*, caller = kernel.caller, by_recorder = kernel.recorder > 0 or $is_recorder(module)",
      lists
    )
    :select [[*, activity = kernel.fault > 0 and 'fault' or kernel.file > 0 and 'file'
      or by_recorder and 'recorder' or nil]]
end
