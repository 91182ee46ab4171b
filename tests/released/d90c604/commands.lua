-- Hooks that are commands. One that exits with another status than 0 fails its case.

local bl = require "benchlab"

bl.defaults { samples = 2, sample_time = "200us", warmup = 0 }

bl.bench "command" { params = { file = "commands.lua" }, run = bl.command { "cat", "{file}" } }
bl.bench "shell" { params = { status = 0 }, run = bl.shell "exit {status}" }
