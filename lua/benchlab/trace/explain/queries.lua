-- Explanations for queries: the table `tr.hitches`, and `tr:explain`.

local explain = require "benchlab.trace.explain"
local failure = require "benchlab.system.failure"
local new_report = require "benchlab.format.report"
local output = require "benchlab.system.output"
local query = require "benchlab.format.query"
local terminal = require "benchlab.system.terminal"

local queries = {}

local COLUMNS = [[ts:moment, dur:time, thread, process, swap_chain:address, api, in_present:time,
  gpu_busy:time, lost:time, open, cause, culprit]]

---@param trace Trace
---@param process Row
---@return Explainer
local function explainer_of(trace, process)
  return explain.new(trace, trace.whole.frames:where("process == $process", { process = process }))
end

---@param explainer Explainer
local function raise_failures(explainer)
  if explainer.errors[1] then failure.raise("%s", table.concat(explainer.errors, "\n")) end
end

---@param trace Trace
---@return Table hitches of every process
function queries.hitches(trace)
  local rows = {}
  for key in trace.whole.frames:group "process":rows() do
    local explainer = explainer_of(trace, key.process)
    for _, hitch in ipairs(explainer:hitches()) do
      for _, name in ipairs { "thread", "process", "swap_chain", "api", "in_present", "gpu_busy" } do
        hitch[name] = hitch.row[name]
      end
      rows[#rows + 1] = hitch
    end
    raise_failures(explainer)
  end
  return query.table(rows, COLUMNS):sort "ts"
end

---The frame is looked up again, so that any row with its `ts` will do.
---@param explainer Explainer
---@param wanted Row
---@return Row|OpenFrame|nil
local function find_frame(explainer, wanted)
  for _, stream in ipairs(explainer.streams) do
    if stream.address == wanted.swap_chain then
      if stream.open and stream.open.ts == wanted.ts then return stream.open end
      return stream.whole:where("ts <= $ts and $ts < ts + dur", { ts = wanted.ts })[1]
    end
  end
  return nil
end

---@param trace Trace
---@param frame any
---@return string? problem
function queries.explain(trace, frame)
  if query.is_table(frame) and #frame == 1 then frame = frame[1] end
  local is_frame = not query.is_table(frame)
    and pcall(function()
      return assert(frame.ts and frame.swap_chain and frame.process)
    end)
  local explainer = is_frame and explainer_of(trace.whole, frame.process)
  local row = explainer and find_frame(explainer, frame)
  if not explainer or not row then
    return "tr:explain needs one row of tr.hitches or tr.frames, such as tr.hitches[1]"
  end
  if not row.thread then return "this frame's thread was not recorded" end
  local found, built = explainer:explain(row), new_report(trace.path)
  local sheet = built:add_sheet("explain", "Why this frame took as long as it did")
  sheet:heading(explain.title(found))
  sheet:facts(explain.facts(found))
  sheet:table(found.evidence, { key = false, title = "Evidence" })
  local paint = terminal.painter(io.stdout)
  output.write(require "benchlab.format.report.text"(built, query.ROWS_PRINTED, paint))
  raise_failures(explainer)
  return nil
end

return queries
