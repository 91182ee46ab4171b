-- The options of a plain run, and those that it shares with the other measuring commands.

local add = require "benchlab.cli.options.add"
local amounts = require "benchlab.format.amounts"
local failure = require "benchlab.system.failure"
local settings = require "benchlab.bench.suite.settings"
local values = require "benchlab.cli.options.values"

local options = {}

---@param option string
---@return Converter converter from milliseconds, or a time with its unit, to nanoseconds
function options.milliseconds(option)
  return function(word)
    local ns = tonumber(word) and tonumber(word) * 1e6 or amounts.duration(word)
    if ns and ns >= 0 and ns <= settings.LONGEST_NS then return ns end
    return nil, ("%s takes milliseconds, or a time such as 2s, not '%s'"):format(option, word)
  end
end

---@param option string
---@return Converter converter from a time with its unit to nanoseconds
local function duration(option)
  return function(word)
    local ns = amounts.duration(word)
    if ns and ns <= settings.LONGEST_NS then return ns end
    return nil, ("%s takes a time with its unit, such as 30s, not '%s'"):format(option, word)
  end
end

---@param option string
---@return Converter
function options.probability(option)
  return values.numeric(option, "a probability between 0 and 1", function(number)
    return number >= 1e-12 and number <= 1 - 1e-12 and number
  end)
end

---@return Converter
local function cpu(option)
  return function(word)
    local number, problem = values.integer(option, 0)(word)
    problem = problem or require("benchlab.bench.machine").cpu_problem(number)
    return not problem and number or nil, problem
  end
end

---@param parser table
function options.declare_pin(parser)
  add(parser, "--pin CPU", "Run on this CPU only.", cpu)
end

---@param parser table
function options.declare_workers(parser)
  options.declare_pin(parser)
  add(parser, "--seed N", "The seed that every hook gets (else a new one).", values.integer, 0)
  add(parser, "--timeout TIME", "Fail a case that seems hung for this long; 0 for never.", duration)
end

---@param parser table
---@param formats string[]
function options.declare_outputs(parser, formats)
  add(parser, "--format NAME", table.concat(formats, ", ") .. ".", values.choice, formats):default(
    formats[1]
  )
  add(parser, "--json FILE", "Save the results as JSON; - for standard output.")
  add(parser, "--html FILE", "Save them as a page with charts.")
end

---@param parser table
function options.declare(parser)
  add(parser, "--samples N", "Samples of each case (50).", values.integer, 1)
  add(parser, "--sample-time MS", "The length of a sample (10).", options.milliseconds)
  add(parser, "--warmup MS", "Untimed running before the samples (200).", options.milliseconds)
  add(
    parser,
    "--max-time MS",
    "Stop a case then, once it has 10 samples (5000).",
    options.milliseconds
  )
  add(
    parser,
    "--outliers HOW",
    "keep (the default), trim or trim-severe.",
    values.choice,
    settings.OUTLIERS
  )
  parser:flag("--quick", "A first estimate: 10 samples of 1 ms.")
  parser:flag("--list", "Only list the cases.")
  options.declare_workers(parser)

  add(parser, "-c --counters LIST", "Also count cpu-time, cycles, r04a1..."):count "*"
  parser:flag("--benchmem", "Count allocations and their bytes.")
  add(parser, "--metric NAME", "What is compared with a baseline."):default "time"
  parser:flag("--cycles", "Also time single calls, with the processor's counter.")
  add(parser, "--ranks K", "For --cycles: calls in a round (1).", values.integer, 1)
  add(parser, "--loops N", "For --cycles: this many rounds.", values.integer, 1)
  add(parser, "--duration MS", "For --cycles: rounds for this long (1000).", options.milliseconds)
  add(parser, "--cycles-threshold N", "Show longer calls as time (10000).", values.number, 0)
  add(parser, "--cpuprofile FILE", "Save a pprof profile of CPU time.")
  add(parser, "--memprofile FILE", "Save a pprof profile of allocations.")

  options.declare_outputs(parser, { "text", "go", "csv", "markdown" })
  add(parser, "--delimiter TEXT", "Between the fields of --format csv."):default ","

  add(parser, "--bench REGEXP", "As go test's -bench: run the cases that match.")
  add(parser, "--benchtime TIME", "As go test's: a sample takes 2s, or 100x operations.")
  add(parser, "--count N", "As go test's: the number of samples.", values.integer, 1)
  add(parser, "--cpu LIST", "As go test's: run on N CPUs, and add -N to names.")
  add(parser, "--run REGEXP", "Accepted, as go test takes it, and ignored.")
  parser:epilog "The flags of go test also work with one dash, as in -bench . -count 10 -benchmem."
end

---Gives a second dash to the flags that Go spells with one, so that -count is not -c ount.
---@param names string separated by spaces
---@return fun(words: string[]): string[]
function options.go_flags(names)
  return function(words)
    local rewritten, ended = {}, false
    for _, word in ipairs(words) do
      local name, value = word:gsub("^%-test%.", "-"):match "^%-(%l+)(.*)$"
      ended = ended or word == "--"
      if
        ended
        or not name
        or not (" " .. names .. " "):find(" " .. name .. " ")
        or value:find "^[^=]"
      then
        rewritten[#rewritten + 1] = word
      elseif name ~= "benchmem" or value ~= "=false" then
        rewritten[#rewritten + 1] = "--" .. name .. (name == "benchmem" and "" or value)
      end
    end
    return rewritten
  end
end

options.rewrite =
  options.go_flags "bench benchtime benchmem count cpu cpuprofile memprofile run timeout"

---@param args table
---@return integer
function options.seed(args)
  return args.seed or math.random(0) & 0x7FFFFFFF
end

---@param args table
---@return number? ns nil when it was not given
function options.timeout(args)
  return args.timeout == 0 and math.huge or args.timeout
end

---@param args table
---@return boolean taken whether a file was sent to standard output, in place of the table
function options.takes_stdout(args)
  return args.json == "-" or args.html == "-" or args.cpuprofile == "-" or args.memprofile == "-"
end

---@class RunOptions
---@field settings BenchSettings
---@field seed integer
---@field metric string
---@field counters string[]
---@field batch integer?
---@field calls table?
---@field profiles string[]?
---@field timeout_ns number?
---@field hook_output file*? where the hooks' prints go, if not to standard output

local QUICK = { samples = 10, sample_time = 1e6, warmup = 2e6, max_time = 1e8 }

---As in Go, -benchtime alone means one sample, and -count is not cut short.
---@param args table
---@param run RunOptions
local function apply_go_flags(args, run)
  local chosen = run.settings
  if args.benchtime then
    run.batch = math.tointeger(tonumber(args.benchtime:match "^([1-9]%d*)x$"))
    chosen.sample_time = not run.batch and duration "-benchtime"(args.benchtime) or nil
    if not run.batch and not chosen.sample_time then
      failure.raise(
        "-benchtime takes a time such as 2s or a count such as 100x, not '%s'",
        args.benchtime
      )
    end
  end
  chosen.samples = args.count or chosen.samples or args.benchtime and 1
  chosen.max_time = chosen.max_time or args.count and settings.LONGEST_NS
end

---@param args table
---@return table? calls
local function calls_of(args)
  if not (args.cycles or args.ranks or args.loops or args.duration) then return nil end
  local most = require("benchlab.core.bench").MOST_RANKS
  if (args.ranks or 1) > most then failure.raise("--ranks takes at most %d", most) end
  local standard = not args.loops and (args.quick and 1e7 or 1e9) or nil
  return { ranks = args.ranks or 1, rounds = args.loops, duration_ns = args.duration or standard }
end

---@param args table
---@return RunOptions
function options.read(args)
  local run = {
    settings = {},
    seed = options.seed(args),
    metric = args.metric:gsub("^lpe:", ""),
    counters = values.split(args.counters),
    calls = calls_of(args),
    timeout_ns = options.timeout(args),
    hook_output = (args.format ~= "text" or options.takes_stdout(args)) and io.stderr or nil,
    profiles = {},
  }
  for name in pairs(settings.FIELDS) do
    run.settings[name] = args[name]
  end
  apply_go_flags(args, run)
  for name, value in pairs(args.quick and QUICK or {}) do
    run.settings[name] = run.settings[name] or value
  end
  local problem = run.counters[1]
    and require("benchlab.bench.machine.counters").problem(run.counters)
  if problem then failure.raise(problem) end
  if args.benchmem then table.insert(run.counters, "allocs") end
  if args.cpuprofile then table.insert(run.profiles, "cpu") end
  if args.memprofile then table.insert(run.profiles, "memory") end
  return run
end

return options
