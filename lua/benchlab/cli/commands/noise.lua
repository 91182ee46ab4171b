-- benchlab noise: how much this machine disturbs a benchmark of a given length.

local add = require "benchlab.cli.options.add"
local json = require "benchlab.format.json"
local machine = require "benchlab.bench.machine"
local noise = require "benchlab.bench.machine.noise"
local options = require "benchlab.cli.options.bench"
local output = require "benchlab.system.output"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"
local values = require "benchlab.cli.options.values"
local wording = require "benchlab.bench.results.wording"

local RUN_ROW = "%5s  %10s  %10s  %10s  %10s  %9s\n"
local BAR_WIDTH = 50

---@param ns number
---@return string
local function milliseconds(ns)
  return ("%.3f"):format(ns / 1e6)
end

---@param number integer
---@param run NoiseRun
local function write_run(number, run)
  if number == 1 then
    output.write(RUN_ROW:format("run", "time ms", "user ms", "system ms", "preempted", "change"))
  end
  local times =
    { milliseconds(run.time_ns), milliseconds(run.user_ns), milliseconds(run.system_ns) }
  output.write(
    RUN_ROW:format(
      number,
      times[1],
      times[2],
      times[3],
      run.involuntary_switches or "-",
      wording.change(run.change)
    )
  )
  output.flush()
end

---@param report NoiseReport
local function write_summary(report)
  local tallest = 1
  for _, bin in ipairs(report.histogram) do
    tallest = math.max(tallest, bin.count)
  end
  output.write(
    ("Percent slower than the fastest of %s:\n"):format(units.counted(#report.runs, "run"))
  )
  output.write "  slower   runs   share\n"
  for _, bin in ipairs(report.histogram) do
    local bar = ("*"):rep(math.ceil(BAR_WIDTH * bin.count / tallest))
    local row = ("%7.1f%%  %5d  %5.1f%%  %s"):format(
      bin.from_percent,
      bin.count,
      100 * bin.count / #report.runs,
      bar
    )
    output.write(row:match "^.*%S", "\n")
  end
  local slower = report.percent_slower
  output.write(
    ("\nPercentiles: 50th %.3f%%, 90th %.3f%%, 99th %.3f%%, 100th %.3f%%\n\n"):format(
      slower.p50,
      slower.p90,
      slower.p99,
      slower.p100
    )
  )
  for _, name in ipairs { "fastest", "median", "mean", "slowest" } do
    local rate = units.rate(report[name].per_second, report.megabytes and "loads" or "steps")
    output.write(("%-8s %10s ms  %s\n"):format(name, milliseconds(report[name].time_ns), rate))
  end
  if not report.smallest_change then return end
  output.write(
    ("\nHere a plain comparison can trust a change of %s; for less, use `ab`.\n"):format(
      units.percent(report.smallest_change)
    )
  )
end

---@type Command
return {
  configure = function(parser)
    parser
      :argument("ms", "The length of a run, in milliseconds.", "100")
      :convert(values.numeric("MS", "milliseconds, above 0", function(ms)
        return ms > 0 and ms < 1e9 and ms
      end))
    parser:argument("count", "How many runs.", "100"):convert(values.integer("COUNT", 1))
    parser:flag("-v --verbose", "Show each run.")
    add(
      parser,
      "-m --memory MB",
      "Read this many megabytes over and over, instead of spinning.",
      values.numeric,
      "megabytes, above 0",
      function(megabytes)
        return megabytes > 0 and megabytes < 1e9 and megabytes
      end
    )
    options.declare_pin(parser)
    add(parser, "--json FILE", "Save the runs and their summary; - for standard output.")
  end,

  run = function(args)
    output.probe(args.json)
    local _confined <close> = machine.confine(args.pin and { args.pin })
    local is_verbose = args.verbose and args.json ~= "-"
    system.catch_interrupt(true)
    terminal.progress "calibrating"
    local report = noise.measure(args.ms * 1e6, args.count, args.memory, function(number, run)
      terminal.progress(
        not is_verbose
            and ("run %d of %d, %s from the last"):format(
              number,
              args.count,
              wording.change(run.change)
            )
          or nil
      )
      if is_verbose then write_run(number, run) end
    end)
    terminal.progress(nil)
    if args.json then output.save(args.json, json.encode(report)) end
    if args.json == "-" then return end
    output.write(is_verbose and "\n" or "")
    write_summary(report)
  end,
}
