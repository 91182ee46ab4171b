-- Runs the executable under test as a user would, with no configuration but the test's own.

local files = require "benchlab.files"
local json = require "benchlab.json"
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

-- The shell command for a list of arguments, which may also hold `cwd` and `env`.
function cli.command(arguments)
  local words = { "cd", cli.quote(arguments.cwd or "."), "&& exec env" }
  local env = { XDG_CONFIG_HOME = home .. "/config", XDG_CACHE_HOME = home .. "/cache" }
  for name, value in pairs(arguments.env or {}) do
    env[name] = value
  end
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
  local folder = scratch.folder { input = arguments.input or "" }
  local redirections = (" <%s/input >%s/out 2>%s/err"):gsub("%%s", cli.quote(folder))
  local _, how, code = os.execute("(" .. cli.command(arguments) .. ")" .. redirections)
  local result = { out = files.read(folder .. "/out"), err = files.read(folder .. "/err") }
  result.status = how == "exit" and code or 128 + code
  files.remove(folder)
  return result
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
