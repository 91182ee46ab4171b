-- A first suite, to copy and change. Run it with: benchlab starter.lua

local bl = require "benchlab"

-- What `setup` returns is passed to `run`, which is one operation.
bl.bench "upper" {
  setup = function()
    return ("x"):rep(4096)
  end,
  run = function(text)
    return text:upper()
  end,
  work = { bytes = 4096 },
}

-- Two ways to do one thing, at two sizes: four cases, each compared with its baseline.
bl.bench "join" {
  params = { words = { 10, 1000 } },
  setup = function(p)
    local words = {}
    for i = 1, p.words do
      words[i] = tostring(math.random(1000000))
    end
    return words
  end,
  run = {
    append = function(words)
      local line = ""
      for _, word in ipairs(words) do
        line = line .. word
      end
      return line
    end,
    concat = table.concat,
  },
  baseline = { impl = "append" },
  counters = { "allocs", "alloc_bytes" },
  work = function(p)
    return { words = p.words }
  end,
}

-- A whole program. For C, write `run = bl.native("file.c").name`.
bl.bench "shell" { run = bl.shell "echo hello" }
