-- The whole report of a trace, in every format that was asked for.

local DEFAULTS = require "benchlab.trace.report.defaults"
local catalog = require "benchlab.trace.catalog"
local failure = require "benchlab.system.failure"
local layout = require "benchlab.trace.report.layout"
local open_trace = require "benchlab.trace.report.open"
local output = require "benchlab.system.output"
local outputs = require "benchlab.trace.report.outputs"
local report = require "benchlab.trace.report"
local rules = require "benchlab.trace.rules"
local terminal = require "benchlab.system.terminal"

---@param paths string[]
---@param request ReportRequest
---@return integer status
return function(paths, request)
  setmetatable(request, { __index = DEFAULTS })
  outputs.probe(request, paths)
  rules.load(request.rules)
  local sections = report.choose(layout.load(request.layout), request.sections)

  ---@type ReportOptions
  local settings = {
    process = request.process,
    functions = request.functions,
    folds_stacks = (request.html or request.folded) ~= nil,
    stutter = request.stutter,
    explain = request.explain,
    presentmon = request.presentmon,
    shared = {},
  }
  local has_extras = request.html or request.folded or request.perfetto
  local trace =
    open_trace(paths, request, not has_extras and report.tables_used(sections, settings) or nil)
  if has_extras then
    settings.focus = require("benchlab.trace.focus").choose(trace, request.process)
  end

  local built = report.build(trace, sections, settings)
  outputs.withhold_failed(built, request)
  local can_fold = trace:has "samples" and settings.focus
  if request.folded and can_fold then
    local stacks = require("benchlab.trace.export.folded").text(trace, settings.focus)
    if stacks == "" then output.withhold(request, { "folded" }) end
    if request.folded then output.save(request.folded, stacks) end
  end
  if request.perfetto then
    output.save(request.perfetto, require "benchlab.trace.export.perfetto"(trace))
  end
  if request.html then
    local charts, problem = require("benchlab.trace.report.charts").of_trace(trace, settings)
    report.add_errors(built, settings, problem and "the page's hitches failed: " .. problem)
    output.save(request.html, require "benchlab.trace.report.page"(built, request.top, charts))
  end
  local status = outputs.write(built, request)
  for _, reason in ipairs(request.sections and built.absent or {}) do
    terminal.warn(reason)
  end
  if request.folded and not can_fold then
    failure.raise("--folded: %s", catalog.absence(catalog.BY_NAME.samples, trace.info))
  end
  return status
end
