-- What bounds the frames that are not hitches.

local cli = require "tests.support.cli"
local linux_game = require "tests.support.linux_game"
local traces = require "tests.support.traces"

local MS = 1000

describe("what bounds an ordinary frame", function()
  local function bound(ordinary)
    local found = linux_game.report(function(g)
      local physics = g:thread(41, "physics", 1)
      g:play(nil, function(number)
        ordinary(g, number, physics)
      end)
    end).frames[1].bound
    return { found.cause, type(found.culprit) == "string" and found.culprit or nil }, found.says
  end

  local function until_next(g, period, reason)
    g:wait(g.render, reason, period - g.now % period - 10)
  end

  it("may be the render thread, in a module", function()
    assert.same({ "cpu_bound", "libai.so" }, (bound(function(g)
      g:run(g.render, 30 * MS, "libai.so")
      g:run(g.render, 10 * MS)
    end)))
  end)

  it("may be another thread", function()
    local found, says = bound(function(g, _, physics)
      g:run(g.render, 5 * MS)
      g:hand_over(g.render, physics, function()
        g:run(physics, 30 * MS, "libbullet.so")
      end)
    end)
    assert.same({ "blocked", "physics" }, found)
    assert.matches("libbullet.so", says)
  end)

  it("may be a frame cap or vsync, however little is left of the frame", function()
    for _, work in ipairs { 3 * MS, 13 * MS } do
      assert.same({ "sleep", "frame cap" }, (bound(function(g, number)
        g:run(g.render, work + number % 5 * 200)
        until_next(g, 20 * MS, "sleep")
      end)))
      assert.same({ "waiting", "vsync" }, (bound(function(g, number, compositor)
        g:run(g.render, work + number % 5 * 200)
        g:wait(g.render, "poll", 16667 - g.now % 16667 - 10, compositor)
      end)))
    end
  end)

  it("is not a frame cap when the loop sleeps for a fixed moment", function()
    assert.same({ "cpu_bound", "game" }, (bound(function(g, number)
      g:run(g.render, 15 * MS + number % 3 * 100)
      g:wait(g.render, "sleep", MS)
    end)))
  end)

  it("is not vsync at a rate that no display has", function()
    assert.same({ "waiting", "poll" }, (bound(function(g, _, other)
      g:run(g.render, 3 * MS)
      g:wait(g.render, "poll", 20 * MS, other)
    end)))
  end)

  it("may be the GPU", function()
    local path = traces.game {
      frames = 30,
      stalls = function()
        return { { "gpu", 50 * traces.MS } }
      end,
    }
    assert.equal(
      "gpu_bound",
      cli.json { "trace", "analyze", path, "-s", "frames" }.frames[1].bound.cause
    )
  end)
end)
