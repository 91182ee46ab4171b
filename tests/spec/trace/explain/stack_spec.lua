-- The stack of a hitch: where most of its excess went.

local linux_game = require "tests.support.linux_game"

local MS = 1000

-- Each function is a module of its own here, with one address in it.
local function modules_of(stall)
  local found, modules =
    linux_game.explain_stall(function(g, render)
      render.is_spinning = true
      stall(g, render)
      render.is_spinning = false
    end), {}
  for i, symbol in ipairs(found.stack) do
    modules[i] = symbol:match "^[^!+]*"
  end
  return table.concat(modules, " ")
end

describe("the stack of a hitch", function()
  it("has the function that ran, and its callers", function()
    assert.equal(
      "decode load main",
      modules_of(function(g, render)
        g:run(render, 25 * MS, "decode", "load", "main")
        g:run(render, 5 * MS, "parse", "load", "main")
      end)
    )
  end)

  it("starts at their caller when the time is spread over many functions", function()
    assert.equal(
      "load main",
      modules_of(function(g, render)
        for _, name in ipairs { "decode", "parse", "upload" } do
          g:run(render, 10 * MS, name, "load", "main")
        end
      end)
    )
  end)

  it("leaves out the kernel, and ends where the callers differ", function()
    assert.equal(
      "touch",
      modules_of(function(g, render)
        for _, name in ipairs { "decode", "parse", "upload" } do
          g:run(render, 10 * MS, "clear_page", "asm_exc_page_fault", "touch", name)
        end
      end)
    )
  end)

  it("takes the calls of disk waits that have none from the samples of the same reads", function()
    assert.equal(
      "load main",
      modules_of(function(g, render)
        for _ = 1, 4 do
          g:run(render, 1 * MS, "ext4_file_read_iter", "libc.so.6", "load", "main")
          g:wait(render, "disk", 6 * MS)
        end
      end)
    )
  end)

  it("is empty when the thread lacked a CPU", function()
    assert.equal(
      "",
      modules_of(function(g, render)
        g:preempt(render, g:thread(70, "backup", 0), 30 * MS)
      end)
    )
  end)
end)
