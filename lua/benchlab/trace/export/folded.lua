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
  local lines = require("benchlab.format.fields").names(counts)
  for i, line in ipairs(lines) do
    lines[i] = ("%s %d\n"):format(line, counts[line])
  end
  return table.concat(lines)
end

local DEEPEST, SMALLEST_SHARE, MOST_NODES = 128, 0.0005, 20000

---The stacks as a tree for the page, without what is too narrow to see. A node is its name's index
---from 0, its samples, and then its callees.
---@param trace Trace
---@param process Row
---@return { names: string[], root: table }?
function folded.tree(trace, process)
  local root = { count = 0, callees = {} }
  for _, stack in ipairs(folded.stacks(trace, process)) do
    local node = root
    root.count = root.count + stack.count
    for depth = 1, math.min(#stack, DEEPEST) do
      node.callees[stack[depth]] = node.callees[stack[depth]] or { count = 0, callees = {} }
      node = node.callees[stack[depth]]
      node.count = node.count + stack.count
    end
  end

  local names, indexes, nodes = {}, {}, 0
  local function pack(name, node)
    if not indexes[name] then
      indexes[name], names[#names + 1] = #names, name
    end
    local packed = { indexes[name], node.count }
    nodes = nodes + 1
    for _, callee in ipairs(require("benchlab.format.fields").names(node.callees)) do
      local share = node.callees[callee].count / root.count
      if share >= SMALLEST_SHARE * (nodes < MOST_NODES and 1 or 20) then
        packed[#packed + 1] = pack(callee, node.callees[callee])
      end
    end
    return packed
  end
  return root.count > 0 and { root = pack(tostring(process), root), names = names } or nil
end

return folded
