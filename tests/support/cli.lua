-- Runs the executable under test as a user would, with no configuration but the test's own.

local json = require "benchlab.format.json"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local system = require "benchlab.core.os"

local cli = {}

local home

function cli.use(path)
  cli.path = assert(system.resolve(path))
  home = scratch.folder()
end

function cli.quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function environment(arguments)
  local env = { XDG_CONFIG_HOME = home .. "/config", XDG_CACHE_HOME = home .. "/cache" }
  for name, value in pairs(arguments.env or {}) do
    env[name] = value
  end
  if platform.WINDOWS then
    env.APPDATA, env.LOCALAPPDATA = env.XDG_CONFIG_HOME, env.XDG_CACHE_HOME
    -- Wine's own temporary folder is on a drive that the host's git cannot find.
    env.TMPDIR = env.TMPDIR or home
  end
  return env
end

-- What `process.start` takes, for a list of arguments, which may also hold `cwd` and `env`.
function cli.program(arguments)
  local program = { cli.path, cwd = arguments.cwd, env = environment(arguments) }
  for i, argument in ipairs(arguments) do
    program[i + 1] = tostring(argument)
  end
  return program
end

-- Likewise, as a command for a POSIX shell.
function cli.command(arguments)
  local words, env =
    { "cd", cli.quote(arguments.cwd or "."), "&& exec env" }, environment(arguments)
  for name, value in pairs(env) do
    words[#words + 1] = cli.quote(name .. "=" .. value)
  end
  words[#words + 1] = cli.quote(cli.path)
  for _, argument in ipairs(arguments) do
    words[#words + 1] = cli.quote(argument)
  end
  return table.concat(words, " ")
end

-- Returns { status, out, err }. `arguments.input` is the standard input.
function cli.run(arguments)
  local program = cli.program(arguments)
  local input <close> = assert(io.tmpfile())
  input:write(arguments.input or ""):seek "set"
  program.stdin = input
  local outcome = assert(process.run(program))
  return { status = outcome.status, out = outcome.out, err = outcome.err }
end

-- The standard output and error of a run that must succeed.
function cli.ok(arguments)
  local result = cli.run(arguments)
  assert(result.status == 0, ("exit status %d: %s"):format(result.status, result.err))
  return result.out, result.err
end

-- What a run that must succeed writes for `--json -`.
function cli.json(arguments)
  table.move({ "--json", "-" }, 1, 2, #arguments + 1, arguments)
  return assert(json.decode(cli.ok(arguments), "standard output"))
end

-- The message of a run that must end with one line and exit status 2.
function cli.refusal(arguments)
  local result = cli.run(arguments)
  assert(result.status == 2, ("exit status %d: %s"):format(result.status, result.err))
  return assert(result.err:match "^benchlab: ([^\n]*)\n$", "not one line: " .. result.err)
end

return cli
