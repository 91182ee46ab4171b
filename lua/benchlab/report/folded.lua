-- A process's sampled stacks, outermost frame first, as flame graphs want them.

local folded = {}

---Each distinct stack with its number of samples. A sample without a stack has its one function.
---@param trace Trace
---@param process Row
---@return { count: integer, [integer]: string }[]
function folded.stacks(trace, process)
  local samples = trace.samples:where("process == $process", { process = process })
  local stacks = {}
  local frames = trace:unwind(samples:where "stack":group("stack", "n = count()"))
  local symbols, depths, counts = frames:values "symbol, depth, n"
  for i = #frames, 1, -1 do
    if (depths[i + 1] or 0) == 0 then stacks[#stacks + 1] = { count = counts[i] } end
    table.insert(stacks[#stacks], symbols[i])
  end
  for row in samples:where "not stack":group("symbol", "n = count()"):rows() do
    stacks[#stacks + 1] = { row.symbol, count = row.n }
  end
  return stacks
end

---The collapsed format of flamegraph.pl, which inferno and speedscope read too.
---@param trace Trace
---@param process Row
---@return string
function folded.text(trace, process)
  local printable = require("benchlab.core.text").printable
  local root, counts = (process.name or tostring(process)):gsub(";", ":"), {}
  for _, stack in ipairs(folded.stacks(trace, process)) do
    for i, symbol in ipairs(stack) do
      stack[i] = symbol:gsub(";", ":")
    end
    local line = printable(root .. ";" .. table.concat(stack, ";"))
    counts[line] = (counts[line] or 0) + stack.count
  end
  local lines = require("benchlab.fields").names(counts)
  for i, line in ipairs(lines) do
    lines[i] = ("%s %d\n"):format(line, counts[line])
  end
  return table.concat(lines)
end

return folded
