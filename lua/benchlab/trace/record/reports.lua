-- The last step of every recording: the reports that lie beside the trace.

local cli = require "benchlab.cli"
local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local folder = require "benchlab.trace.record.folder"
local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"

local reports = {}

---@param request Request
---@param extra string[]
---@return string[] options of `trace analyze`
local function options_for(request, extra)
  local args, words = request.args, table.move(extra, 1, #extra, 1, {})
  local sections = request.preset.sections
  words[#words + 1] = sections and "--section=" .. table.concat(sections, ",") or nil
  words[#words + 1] = args.functions and "--functions" or nil
  words[#words + 1] = args.symbols and "--symbols" or nil
  for _, path in ipairs(args.symbol_path) do
    words[#words + 1] = "--symbol-path=" .. path
  end
  for option, name in pairs { out = "report.txt", json = "report.json", html = "report.html" } do
    words[#words + 1] = ("--%s=%s"):format(option, folder.join(request.folder, name))
  end
  return words
end

---A process that was named but never ran should not cost the user the whole report.
---@param trace string
---@param process string?
---@return string? process
local function focus_if_present(trace, process)
  if not process then return nil end
  local focus = require "benchlab.trace.focus"
  local opened = failure.check(require("benchlab.trace").read(trace, { tables = focus.USES }))
  local found, message = pcall(focus.choose, opened, process)
  if not found then terminal.warn(("%s; the report chooses its own focus"):format(message)) end
  return found and process or nil
end

---Finds out before the recording whether its reports could be made.
---@param request Request
function reports.check(request)
  require("benchlab.trace.rules").load {}
  require("benchlab.trace.report").choose(
    require("benchlab.trace.report.layout").load(),
    request.preset.sections
  )
end

---@param request Request
---@param trace string
---@param extra (fun(): string[])? more options for `trace analyze`, asked for when the step runs
---@return Step
function reports.step(request, trace, extra)
  return {
    says = "Write report.txt, report.json and report.html from " .. trace,
    interruptible = true,
    run = function()
      local words = options_for(request, extra and extra() or {})
      local process = focus_if_present(trace, request.process)
      words[#words + 1] = process and "--process=" .. process or nil
      table.move({ "--", trace }, 1, 2, #words + 1, words)
      collectgarbage()
      local parser, analyze = cli.parser "trace analyze"
      local status = analyze.run(parser:parse(words))
      output.write(failure.check(files.read(folder.join(request.folder, "report.txt"))))
      if status ~= 0 then failure.raise "a part of the report failed" end
    end,
  }
end

return reports
