-- The present hooks, in real programs. Nothing here needs perf or a privilege.

local files = require "benchlab.system.files"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local programs = require "tests.support.programs"
local scratch = require "tests.support.scratch"

local GLX, EGL = 2, 3

local function run(log, how)
  local env = { LD_PRELOAD = programs.GL_HOOK, BENCHLAB_PRESENTS = log }
  return assert(process.run { env = env, programs.PRESENTER, programs.DRIVER, how })
end

local function entries_of(log)
  local bytes, entries = assert(files.read(log)), {}
  for i = 1, math.min(("<i8"):unpack(bytes, 9), #bytes // 32 - 1) do
    local start, stop, chain, tid, pid_and_api = ("<i8i8i8I4I4"):unpack(bytes, 32 * i + 1)
    assert.is_true(start > 0 and stop >= start and tid == pid_and_api & 0xFFFFFF)
    entries[i] = { chain, pid_and_api >> 24, tid = tid }
  end
  return entries
end

local function ways_in(log)
  local ways = {}
  for i, entry in ipairs(entries_of(log)) do
    ways[i] = { table.unpack(entry) }
  end
  return ways
end

local WAYS = { { 1, GLX }, { 2, GLX }, { 3, EGL }, { 4, EGL }, { 5, GLX } }

local function it_on_linux(name, test)
  platform.linux_it("it needs LD_PRELOAD", name, test)
end

describe("the GLX and EGL hook", function()
  it_on_linux("sees each way to a swap once, and leaves other look-ups alone", function()
    local log = scratch.file "presents.log"
    local outcome = run(log, "ways")
    assert.same({ 0, "" }, { outcome.status, outcome.err })
    assert.same(WAYS, ways_in(log))
    assert.not_equal(entries_of(log)[1].tid, entries_of(log)[5].tid, "a child has ids of its own")
  end)

  it_on_linux("keeps what a program presented before it was killed", function()
    local log = scratch.file "presents.log"
    assert.equal("Killed", run(log, "crash").ended_by)
    assert.same(WAYS, ways_in(log))
  end)

  it_on_linux("overwrites the oldest when its log is full", function()
    local log = scratch.file("presents.log", ("\0"):rep(32 * 4))
    run(log, "ways")
    assert.same({ WAYS[4], WAYS[5], WAYS[3] }, ways_in(log))
  end)

  it_on_linux("lets the program run with no log that it can use", function()
    local text = ("Not a log. "):rep(100)
    local other = scratch.file("notes.txt", text)
    for _, log in ipairs {
      false,
      scratch.folder(),
      scratch.file "no/such",
      scratch.file("short", "x"),
      other,
    } do
      local outcome = run(log, "ways")
      assert.same({ 0, "" }, { outcome.status, outcome.err })
    end
    assert.equal(text, files.read(other))
  end)
end)
