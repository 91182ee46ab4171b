-- The Windows build against the Linux build, which runs on Wine's host.

local cli = require "tests.support.cli"
local data = require "tests.support.data"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local function assert_same_output(arguments)
  local ours = cli.ok(arguments)
  local linux = { "env", "XDG_CONFIG_HOME=" .. scratch.folder(), os.getenv "BENCHLAB_LINUX" }
  table.move(arguments, 1, #arguments, #linux + 1, linux)
  local theirs = assert(process.output(platform.on_host(linux)))
  assert.is_true(#theirs > 100)
  local at = 1
  while ours ~= theirs and ours:sub(at, at + 199) == theirs:sub(at, at + 199) do
    at = at + 200
  end
  assert.equal(theirs:sub(at, at + 399), ours:sub(at, at + 399))
end

local function analysis(path, output)
  return { "trace", "analyze", path, "--no-presentmon", output, "-" }
end

describe("the Windows build gives the Linux build's bytes", function()
  it("for a simulated game, as JSON, text and a page", function()
    for _, output in ipairs { "--json", "--out", "--html" } do
      assert_same_output(analysis(traces.demo(), output))
    end
  end)

  for _, folder in ipairs { "etl", "simulated" } do
    data.it("for the JSON of each trace in " .. folder, folder, function()
      local paths = data.list(folder, "%.etl$")
      assert.is_true(#paths > 0)
      for _, path in ipairs(paths) do
        assert_same_output(analysis(path, "--json"))
      end
    end)
  end
end)
