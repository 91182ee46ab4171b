-- Makes a report: chooses sections, decodes what they need, and has each write its sheet.

local catalog = require "benchlab.trace.catalog"
local failure = require "benchlab.system.failure"
local focus = require "benchlab.trace.focus"
local new_report = require "benchlab.format.report"
local new_sheet = require "benchlab.format.report.sheet"

local report = {}

---Past this many records, what one section leaves behind is worth freeing before the next.
local LARGE_TRACE = 2000000

---What the command line asked for, as sections see it.
---@class ReportOptions
---@field focus any the focus process's Row, for a section that says `focus = true` and has `needs`
---@field process string?
---@field functions boolean?
---@field folds_stacks boolean? a flame graph follows the report
---@field stutter number
---@field explain integer
---@field presentmon string|false? false when it is turned off
---@field shared table<string, any> where sections leave things for later sections, and the page

---@param sections Ordered
---@param names string[]? all of them when nil
---@return Section[]
function report.choose(sections, names)
  local chosen, seen = {}, {}
  for _, name in ipairs(names or sections:names()) do
    if not seen[name] then chosen[#chosen + 1] = sections[failure.check(sections:find(name))] end
    seen[name] = true
  end
  return chosen
end

---@param sections Section[]
---@param options ReportOptions
---@return string[]? tables nil for all
function report.tables_used(sections, options)
  local tables = {}
  for _, section in ipairs(sections) do
    if not section.uses then return nil end
    table.move(section.uses, 1, #section.uses, #tables + 1, tables)
    if section.focus or options.process then
      table.move(focus.USES, 1, #focus.USES, #tables + 1, tables)
    end
  end
  return tables
end

---@param section Section
---@param trace Trace
---@param options ReportOptions
---@return string? reason
local function why_absent(section, trace, options)
  local missing = catalog.unmet(trace, section.needs)
  if missing then return catalog.absence(missing, trace.info) end
  local needs_focus = section.focus and section.needs ~= nil
  return needs_focus and not options.focus and "no process was active" or nil
end

---@param trace Trace
---@param sections Section[]
---@param options ReportOptions
---@return (fun(): Table[])? shown the rows whose functions the report shows; nil for any
local function functions_shown(trace, sections, options)
  for _, section in ipairs(sections) do
    if not section.functions and not section.is_shipped then return nil end
  end
  return function()
    local shown = {}
    if options.folds_stacks and options.focus and trace:has "samples" then
      shown[1] = trace.samples:where("process == $focus", options)
    end
    for _, section in ipairs(sections) do
      if section.functions and not why_absent(section, trace, options) then
        shown[#shown + 1] = section.functions(trace, options)
      end
    end
    return shown
  end
end

---Rules also run for the page and for users' sections. One that raised is reported all the same.
---@param built Report
---@param options ReportOptions
---@param problem string? of the page; a section that has failed has met the same one
function report.add_errors(built, options, problem)
  local explainer, reported = options.shared.explainer, {}
  for _, sheet in ipairs(built.sheets) do
    for _, message in ipairs(sheet.errors) do
      reported[message] = true
    end
  end
  local sheet = new_sheet("errors", "Errors")
  for _, message in ipairs(explainer and explainer.errors or {}) do
    if not reported[message] then sheet:fail(message) end
  end
  if problem and not next(reported) then sheet:fail(problem) end
  built.sheets[#built.sheets + 1] = sheet.errors[1] and sheet
end

---A section that raises is named, and the others are still made.
---@param trace Trace
---@param sections Section[]
---@param options ReportOptions
---@return Report
function report.build(trace, sections, options)
  local wants_focus = options.process ~= nil
  for _, section in ipairs(sections) do
    wants_focus = wants_focus or section.focus == true
  end
  if wants_focus then options.focus = options.focus or focus.choose(trace, options.process) end

  local built = new_report(trace.path, trace:warnings())
  local unnamed = trace:name_functions(functions_shown(trace, sections, options))
  table.move(unnamed, 1, #unnamed, #built.warnings + 1, built.warnings)
  for _, section in ipairs(sections) do
    local reason = why_absent(section, trace, options)
    if reason then
      table.insert(built.absent, ("no section '%s': %s"):format(section.name, reason))
    else
      if trace.info.counts.records > LARGE_TRACE then collectgarbage() end
      local title = section.title or section.name
      if type(title) == "function" then title = title(trace) end
      local sheet = new_sheet(section.name, title)
      local ok, message = xpcall(section.build, failure.describe, trace, sheet, options)
      if not ok then sheet:fail(("section '%s' failed: %s"):format(section.name, message)) end
      if #sheet.blocks + #sheet.errors > 0 or next(sheet.members) then
        table.insert(built.sheets, sheet)
      end
    end
  end
  report.add_errors(built, options)
  return built
end

return report
