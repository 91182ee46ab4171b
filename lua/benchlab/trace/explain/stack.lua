-- The calls under which a thread spent most of its excess, running or waiting.

local rules = require "benchlab.trace.rules"

local stack = {}

local MOST_SHOWN = 6

---@class WeighedStack
---@field calls string[] innermost first
---@field time number
---@field is_wait boolean?
---@field is_cut boolean? it has only calls that would be left out

---@param view ThreadView
---@param rows Table with `stack` and `time`
---@param skips fun(module: string): any whose innermost calls are left out, unless they are all
---@param found WeighedStack[] to add to
---@param is_wait boolean?
local function add(view, rows, skips, found, is_wait)
  local totals = rows:where "stack":group("stack", "time = sum(time)")
  local depths, modules, symbols, times =
    view.trace:unwind(totals):values "depth, module, symbol, time"
  for i, depth in ipairs(depths) do
    if depth == 0 then
      found[#found + 1] = { calls = {}, time = times[i], is_wait = is_wait, is_cut = true }
    end
    local own = found[#found]
    if own.is_cut and modules[i] and not skips(modules[i]) then
      own.calls, own.is_cut = {}, nil
    end
    table.insert(own.calls, symbols[i])
  end
end

---A watch has the game's calls for few of many short waits for a disk. Those, and the samples of the
---same reading or writing, stand for the rest.
---@param stacks WeighedStack[]
---@return WeighedStack[]
local function completed(stacks)
  local whole, all_time, whole_time = {}, 0, 0
  for _, each in ipairs(stacks) do
    whole[#whole + 1] = not each.is_cut and each or nil
    all_time, whole_time = all_time + each.time, whole_time + (each.is_cut and 0 or each.time)
  end
  if whole_time <= 0 then return stacks end
  for _, each in ipairs(whole) do
    each.time = each.time * all_time / whole_time
  end
  return whole
end

---@param view ThreadView
---@return WeighedStack[] stacks of its samples and its waits, without the kernel's part
function stack.weigh(view)
  local trace, found, of_files = view.trace, {}, {}
  local is_system = rules.matcher "wait_code"
  if trace:has "samples" then
    local each = { interval = trace.info.sample_interval or 1e6 }
    local work = view.work:select("stack, is_file = activity == 'file', time = $interval", each)
    add(view, work:where "not is_file", rules.matcher "kernel_code", found)
    add(view, work:where "is_file", is_system, of_files)
  end
  if trace:has "states" then
    local given = { is_disk = rules.matcher "disk_reasons" }
    local waits = view.states
      :where "state == 'waiting'"
      :select("stack, is_disk = $is_disk(reason), time = dur", given)
    add(view, waits:where "not is_disk", is_system, found, true)
    add(view, waits:where "is_disk", is_system, of_files, true)
  end
  of_files = completed(of_files)
  return table.move(of_files, 1, #of_files, #found + 1, found)
end

---The function under which at least half of the excess lay, and which is furthest in.
---@param stacks WeighedStack[] with those of a typical frame as negative time
---@param least number
---@return string?
local function find_innermost(stacks, least)
  local excess, depths, names, total = {}, {}, {}, 0
  for _, each in ipairs(stacks) do
    local seen = {}
    for depth, name in ipairs(each.calls) do
      if not excess[name] then
        names[#names + 1], excess[name], depths[name] = name, 0, { sum = 0, time = 0 }
      end
      if not seen[name] then
        local time, mean = math.max(each.time, 0), depths[name]
        seen[name], excess[name] = true, excess[name] + each.time
        mean.sum, mean.time = mean.sum + depth * time, mean.time + time
      end
    end
    total = total + each.time
  end
  local best, lowest = nil, math.huge
  for _, name in ipairs(names) do
    local depth = depths[name].sum / depths[name].time
    if excess[name] >= math.max(total / 2, least) and depth < lowest then
      best, lowest = name, depth
    end
  end
  return best
end

---@param stacks WeighedStack[]
---@param innermost string
---@return string[] calls it and its callers, for as long as one has most of the time
local function follow_callers(stacks, innermost)
  local through, calls = {}, { innermost }
  for _, each in ipairs(stacks) do
    for depth, name in ipairs(each.calls) do
      if name == innermost then
        through[#through + 1] = { calls = each.calls, time = each.time, depth = depth }
        break
      end
    end
  end
  while true do
    local times, total, best = {}, 0, nil
    for _, each in ipairs(through) do
      local caller = each.calls[each.depth + #calls]
      if caller then
        times[caller], total = (times[caller] or 0) + each.time, total + each.time
      end
    end
    for caller, time in pairs(times) do
      if time > math.max(total / 2, 0) and (not best or time > times[best]) then best = caller end
    end
    if not best then return calls end
    local kept = {}
    for _, each in ipairs(through) do
      kept[#kept + 1] = each.calls[each.depth + #calls] == best and each or nil
    end
    through, calls[#calls + 1] = kept, best
  end
end

---@param found Explanation
---@return string[]? calls innermost first; none if no function stands out; nil without stacks
function stack.of_excess(found)
  local view, trace = found.at, found.frame.trace
  if not trace:has "stacks" then return nil end
  local stacks = stack.weigh(view)
  for _, usual in ipairs(view.typical and stack.weigh(view.typical) or {}) do
    stacks[#stacks + 1] = { calls = usual.calls, time = -usual.time }
  end
  local least = math.max(found.frame.excess.own / 4, 1.5 * (trace.info.sample_interval or 1e6))
  local innermost = find_innermost(stacks, least)
  return innermost and follow_callers(stacks, innermost) or {}
end

---@param symbol string
---@return string
local function module_of(symbol)
  return symbol:match "^(.-)!" or symbol:match "^(.*)%+0x" or symbol
end

---@param calls string[]
---@return integer count of those that are not the system's code that starts every thread
function stack.without_start(calls)
  local count, is_system = #calls, rules.matcher "wait_code"
  while count > 1 and (is_system(module_of(calls[count])) or calls[count]:find "!_start$") do
    count = count - 1
  end
  return count
end

---Of a module's calls that have no names, only the first is shown.
---@param calls string[]
---@return string[]
function stack.worth_showing(calls)
  local shown, unnamed = {}, nil
  for i = 1, stack.without_start(calls) do
    local module = not calls[i]:find "!" and module_of(calls[i])
    shown[#shown + 1] = #shown < MOST_SHOWN and (not module or module ~= unnamed) and calls[i]
      or nil
    unnamed = module
  end
  return shown
end

return stack
