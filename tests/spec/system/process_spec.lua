local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local system = require "benchlab.core.os"

local FOR_SH = "its line is for sh"

describe("a child process", function()
  it("gets its arguments untouched", function()
    assert.equal("a b|$HOME|'|", process.output { "printf", "%s|", "a b", "$HOME", "'" })
  end)

  platform.linux_it(FOR_SH, "gets a folder and changes to the environment", function()
    local folder = system.resolve(scratch.folder())
    local program = process.shell 'echo "$(pwd -P) $ADDED ${HOME-unset}"'
    program.cwd, program.env = folder, { ADDED = "a=b", HOME = false }
    assert.equal(folder .. " a=b unset\n", process.output(program))
  end)

  platform.linux_it(FOR_SH, "reports its status, its signal and both outputs", function()
    local outcome = process.run(process.shell "echo out; echo err >&2; exit 3")
    assert.same({ 3, "out\n", "err\n" }, { outcome.status, outcome.out, outcome.err })
    assert.matches("signal %(Killed%)", process.describe(process.run(process.shell "kill -9 $$")))
  end)

  it("reads and writes files that it is given", function()
    local path = scratch.file "out"
    local from <close> = io.open(scratch.file("in", "text"))
    local to <close> = io.open(path, "w+")
    assert.equal("", process.output { "cat", stdin = from, stdout = to })
    assert.equal("text", require("benchlab.system.files").read(path))
  end)

  it("is killed at its time-out", function()
    local outcome = process.run { "sleep", "600", timeout_ns = 2e7 }
    assert.is_true(outcome.timed_out)
    assert.equal("ran out of time", process.describe(outcome))
  end)

  it("says why it could not start", function()
    assert.same({ nil, "cannot run no-such: it is not in PATH" }, { process.run { "no-such" } })
    assert.matches("in /no/such: ", select(2, process.run { "true", cwd = "/no/such" }))
  end)

  platform.linux_it(FOR_SH, "can be given any word through the shell", function()
    local word = "it's $(a) `b` \n*"
    assert.equal(word, process.output(process.shell("printf %s " .. process.quote(word))))
  end)
end)
