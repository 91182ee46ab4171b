local cli = require "tests.support.cli"
local process = require "benchlab.system.process"
local repository = require "tests.support.repository"
local scratch = require "tests.support.scratch"

local git = repository.git

-- As CI makes one: the last commit of the branch "topic", and nothing of "main".
local function shallow_clone()
  local origin = repository.new {
    ["suite.lua"] = 'require("benchlab").bench "a" { run = os.clock }',
  }
  git(origin, "checkout", "--quiet", "-b", "topic")
  git(origin, "commit", "--quiet", "--allow-empty", "--message=second")
  local clone = scratch.folder()
  git(clone, "clone", "--quiet", "--depth=1", "--no-local", origin, ".")
  return clone
end

local function ab(clone, revision)
  return { "ab", "--git", revision, "suite.lua", "--max-time=1", "--json=-", cwd = clone }
end

local function assert_compares(clone, revision)
  local outcome = cli.run(ab(clone, revision))
  assert.matches('"name": *"a"', outcome.out .. outcome.err)
end

describe("ab --git in a shallow clone", function()
  it("names the command that brings a missing revision", function()
    local clone = shallow_clone()
    assert.matches("shallow clone.*fetch%-depth: 0", cli.refusal(ab(clone, "HEAD~1")))
    local mending = process.shell(cli.refusal(ab(clone, "origin/main")):match "run (git .*), or")
    mending.cwd = clone
    assert(process.output(mending))
    assert_compares(clone, "HEAD~1")
    assert_compares(clone, "origin/main")
    assert.matches("did you mean 'origin/main'", cli.refusal(ab(clone, "main")))
    assert.matches("%(see git log%)$", cli.refusal(ab(clone, "HEAD~9")))
  end)

  it("takes a revision that was fetched by itself", function()
    local clone = shallow_clone()
    git(clone, "fetch", "--quiet", "--depth=1", "origin", "main")
    assert_compares(clone, "FETCH_HEAD")
  end)
end)
