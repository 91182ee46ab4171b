-- The command-line options that open a trace and choose a part of it.

local failure = require "benchlab.system.failure"
local trace = require "benchlab.trace"
local values = require "benchlab.cli.options.values"

local options = {}

---@param option string
---@return Converter
local function seconds(option)
  return values.numeric(option, "seconds since the start of the trace", function(number)
    return number >= 0 and math.floor(math.min(number, 1e9) * 1e9 + 0.5)
  end)
end

---@param parser table
function options.declare_window(parser)
  parser
    :option("--from", "Start at this second of the capture.")
    :argname "S"
    :convert(seconds "--from")
  parser:option("--to", "End at this second."):argname "S":convert(seconds "--to")
end

---@param parser table
function options.declare_focus(parser)
  parser
    :option(
      "--process",
      "The process to look at. By default, the one with most frames, or else the busiest."
    )
    :argname "NAME|PID"
end

---@param parser table
function options.declare_stutter(parser)
  parser
    :option(
      "--stutter",
      "Count frames over X times the whole median as stutters. Hitches do not depend on it.",
      "2"
    )
    :argname "X"
    :convert(values.number("--stutter", 1))
end

---@param parser table
function options.declare_rules(parser)
  parser:option("--rules", "Also load this rules file, or 'classic'."):argname "FILE":count "*"
end

---@param parser table
function options.declare_layout(parser)
  parser:option("--layout", "Also load this layout."):argname "FILE":count "*"
end

---@param parser table
function options.declare_symbols(parser)
  parser:flag("--symbols", "Name functions, with PDBs from folders and from symbol servers.")
  parser
    :option("--symbol-path", "Look here first: a folder, or srv*CACHE*URL.")
    :argname "PATH"
    :count "*"
end

---Opens a trace, cut to --from and --to. Its functions are still to be named.
---@param paths string|string[]
---@param args table
---@param tables string[]?
---@return Trace
function options.open(paths, args, tables)
  if not args.symbols and args.symbol_path and #args.symbol_path > 0 then
    failure.raise "--symbol-path needs --symbols"
  end
  local opened = failure.check(
    trace.read(paths, { tables = tables, symbols = args.symbols, symbol_path = args.symbol_path })
  )
  if not args.from and not args.to then return opened end
  local info = opened.info
  if args.from and args.to and args.from >= args.to then
    failure.raise("--from must be before --to (the trace is %.3f s long)", info.last / 1e9)
  elseif (args.from or 0) >= info.last or (args.to or info.last) <= info.first then
    local start = info.first > 0 and (", and starts at %.3f s"):format(info.first / 1e9) or ""
    failure.raise(
      "that window is outside the trace, which is %.3f s long%s",
      info.last / 1e9,
      start
    )
  end
  return opened:window(args.from, args.to)
end

return options
