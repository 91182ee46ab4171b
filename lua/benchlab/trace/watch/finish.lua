-- Finishes a clip: saves the names that it needs, and prints a line for each of its hitches.

local capture = require "benchlab.trace.input.capture"
local context = require "benchlab.trace.input.context"
local explain = require "benchlab.trace.explain"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local focus = require "benchlab.trace.focus"
local json = require "benchlab.format.json"
local output = require "benchlab.system.output"
local rules = require "benchlab.trace.rules"
local save_names = require "benchlab.trace.record.function_names"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local trace = require "benchlab.trace"

---Only the files that the clip tells of are kept: the other paths are private.
---@param folder string
---@param all table
local function save_context(folder, all)
  local opened = failure.check(trace.read(folder, { tables = { "disk" } }))
  local is_used, names = {}, {}
  for _, id in
    ipairs(opened:has "disk" and opened.disk:where "file":group "file":values "file" or {})
  do
    is_used[id] = true
  end
  for _, name in ipairs(all.files) do
    names[#names + 1] = is_used[name.id] and name or nil
  end
  if #names + #all.throttles == 0 then return end
  output.save(folder .. "/" .. capture.CONTEXT, context.encode(names, all.throttles))
end

---@param folder string
---@param start integer? of the run
---@param names string? on Linux, a context.json with every file that the watch knows
return function(folder, start, names)
  rules.load {}
  if system.platform == "windows" then
    require("benchlab.trace.watch.windows.rings").finish(folder)
  else
    save_context(folder, failure.check(json.read(assert(names))))
    collectgarbage()
    save_names(folder)
  end
  collectgarbage()
  local name = select(2, files.split(folder))
  local opened = failure.check(trace.read(folder, { zero = start }))
  opened:name_functions()
  local options = { focus = focus.choose(opened), presentmon = false, shared = {} }
  local explainer = options.focus and opened:has "frames" and explain.start(opened, options)
  local lines = {}
  for _, some in ipairs(explainer and { explainer:hitches(), explainer:pauses() } or {}) do
    for _, found in ipairs(some) do
      lines[#lines + 1] = ("%s: %s"):format(name, explain.title(found))
    end
  end
  local has_frames = explainer and explainer.subject.count > 0
  local otherwise = has_frames and "none of its frames stands out" or "it holds no whole frame"
  terminal.note(
    lines[1] and table.concat(lines, "\n") or ("%s is saved; %s"):format(name, otherwise)
  )
end
