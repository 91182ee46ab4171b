-- The options and the output that `ab` and `compare` share.

local fields = require "benchlab.format.fields"
local gate = require "benchlab.bench.compare.gate"
local grid = require "benchlab.format.grid"
local options = require "benchlab.cli.options.bench"
local output = require "benchlab.system.output"
local terminal = require "benchlab.system.terminal"
local text = require "benchlab.core.text"
local units = require "benchlab.format.units"
local values = require "benchlab.cli.options.values"
local verdict = require "benchlab.bench.compare.verdict"
local wording = require "benchlab.bench.results.wording"

local present = {}

---@param option string
---@return Converter
local function conditions(option)
  return function(word)
    local chosen = {}
    for _, name in ipairs(values.split { word }) do
      local _, problem = values.choice(option, gate.CONDITIONS)(name)
      if problem then return nil, problem end
      chosen[#chosen + 1] = name
    end
    return table.concat(chosen, ",")
  end
end

---@param parser table
---@param threshold number the default, in percent
function present.declare(parser, threshold)
  local about = ("The smallest change that matters (the case's own, or %g)."):format(threshold)
  options.add(parser, "--threshold PCT", about, values.number, 0)
  options
    .add(parser, "--fail-on LIST", "Also exit with 1 on: inconclusive, missing.", conditions)
    :count "*"
  options
    .add(parser, "--alpha P", "The accepted chance of a false alarm.", options.probability)
    :default "0.01"
  options
    .add(parser, "--metric NAME", "What to compare: time, or a counter.")
    :default("time")
    :convert(function(name)
      return (name:gsub("^lpe:", ""))
    end)
  options.declare_outputs(parser, { "text", "markdown" })
end

---@param args table
---@param inputs string[]
function present.probe(args, inputs)
  output.probe_all(args, { "json", "html" }, inputs)
end

local STYLES = { regressed = "red", improved = "green", inconclusive = "yellow" }

---@type GridColumn[]
present.COLUMNS = {
  { label = "benchmark" },
  { label = "old", right = true },
  { label = "new", right = true },
  { label = "change", right = true },
  { label = "interval", right = true },
  { label = "p", right = true },
  { label = "verdict" },
}

---@param comparison BenchComparison
---@return GridCell[][]
function present.rows(comparison)
  local rows = {}
  for i, result in ipairs(comparison.results) do
    local word = result.verdict == "regressed" and "REGRESSED" or result.verdict
    if (result.threshold or comparison.threshold) ~= comparison.threshold then
      word = ("%s at %g%%"):format(word, result.threshold * 100)
    end
    if result.settle_ns then
      word = ("%s (about %s would settle it)"):format(word, units.time(result.settle_ns))
    end
    rows[i] = {
      result.name,
      wording.amount(comparison.metric, result.old),
      wording.amount(comparison.metric, result.new),
      result.change and wording.change(result.change) or "from 0",
      wording.interval(result),
      result.p and (result.p < 0.001 and "<0.001" or ("%.3f"):format(result.p)) or units.ABSENT,
      { word, style = STYLES[result.verdict] },
    }
  end
  return rows
end

---@param comparison BenchComparison
---@return string
function present.title(comparison)
  return ("%s against %s: %s, threshold %g%%, alpha %g%s"):format(
    comparison.new,
    comparison.old,
    comparison.metric,
    comparison.threshold * 100,
    comparison.alpha,
    comparison.seed and ", seed " .. comparison.seed or ""
  )
end

---@param comparison BenchComparison
---@return string[] notes that go beneath the table
function present.notes(comparison)
  local notes, sharing = {}, {}
  local noise = {}
  for _, result in ipairs(comparison.results) do
    for _, warning in ipairs(result.warnings) do
      local reason = (result.noise or {})[warning]
      if reason then
        noise[reason] = true
      else
        notes[#notes + 1] = not sharing[warning] and warning or nil
        sharing[warning] = sharing[warning] or {}
        table.insert(sharing[warning], result.name)
      end
    end
  end
  for i, warning in ipairs(notes) do
    local names = sharing[warning]
    local is_all = #names > 2 and #names == #comparison.results
    notes[i] = ("%s: %s"):format(is_all and "all" or table.concat(names, ", "), warning)
  end
  for _, side in ipairs { "old", "new" } do
    for _, name in ipairs(comparison["only_" .. side]) do
      notes[#notes + 1] = ("%s: only in %s"):format(name, comparison[side])
    end
  end
  if next(noise) then
    local names = table.concat(fields.names(noise), ", ")
    notes[#notes + 1] = ("single runs were noisy (%s); the JSON has the details"):format(names)
  end
  return notes
end

---@param comparison BenchComparison
---@return string[] doubts about the comparison as a whole, for outputs that travel alone
function present.doubts(comparison)
  local doubts = { table.unpack(comparison.warnings) }
  for _, failed in ipairs(comparison.failures) do
    doubts[#doubts + 1] = ("%s failed: %s"):format(failed.name, failed.error)
  end
  doubts[#doubts + 1] = comparison.interrupted and "interrupted before every case was compared"
    or nil
  return doubts
end

---@param comparison BenchComparison
local function write_text(comparison)
  local paint = terminal.painter(io.stdout)
  output.write(paint("dim", text.printable(present.title(comparison))), "\n")
  if comparison.results[1] then
    output.write(
      "\n",
      table.concat(grid.lines(present.COLUMNS, present.rows(comparison), paint), "\n"),
      "\n"
    )
  end
  for i, note in ipairs(present.notes(comparison)) do
    output.write(i == 1 and "\n" or "", text.printable(note), "\n")
  end
end

---@param comparison BenchComparison
local function write_markdown(comparison)
  local markdown = require "benchlab.format.report.markdown"
  output.write(markdown.escape(present.title(comparison)), "\n\n")
  output.write(markdown.table(present.COLUMNS, present.rows(comparison)))
  output.write(markdown.list(present.notes(comparison)), markdown.list(present.doubts(comparison)))
end

---@param comparison BenchComparison
---@param args table
local function save(comparison, args)
  if not comparison.results[1] then output.withhold(args, { "json", "html" }) end
  if args.json then output.save(args.json, verdict.json(comparison)) end
  if args.html then
    output.save(args.html, require("benchlab.bench.report.charts").of_comparison(comparison))
  end
end

---A reader that stops early, such as `head`, must not turn a regression into a success.
---@param write fun(comparison: BenchComparison)
---@param comparison BenchComparison
local function show(write, comparison)
  local ok, problem = pcall(function()
    write(comparison)
    output.flush()
  end)
  if not ok and problem ~= output.CLOSED then error(problem, 0) end
end

---@param comparison BenchComparison
local function write_gate(comparison)
  local style = comparison.gate.status == 0 and "green" or "red"
  local line = "Gate: " .. text.printable(comparison.gate.says)
  output.write("\n", terminal.painter(io.stdout)(style, line), "\n")
end

---@param comparison BenchComparison
local function write_markdown_gate(comparison)
  local markdown = require "benchlab.format.report.markdown"
  output.write("\n**Gate:** ", markdown.escape(comparison.gate.says), "\n")
end

---@param comparison BenchComparison
---@param args table
---@return integer status
function present.comparison(comparison, args)
  local fail_on = {}
  for _, condition in ipairs(values.split(args.fail_on)) do
    fail_on[condition] = true
  end
  comparison.gate = gate.decide(comparison, fail_on)
  save(comparison, args)

  local is_shown, is_markdown = not options.takes_stdout(args), args.format == "markdown"
  if is_shown then show(is_markdown and write_markdown or write_text, comparison) end
  for i, doubt in ipairs(present.doubts(comparison)) do
    (i <= #comparison.warnings and terminal.warn or terminal.error)(doubt)
  end
  if not (comparison.results[1] or comparison.failures[1] or comparison.interrupted) then
    terminal.error "no case has a result on both sides; check their names, and the metric"
  end
  if is_shown then
    show(is_markdown and write_markdown_gate or write_gate, comparison)
  else
    terminal.note("Gate: " .. comparison.gate.says)
  end
  return comparison.gate.status
end

return present
