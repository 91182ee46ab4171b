-- Writes a version of a workload into a folder: as a suite, and as a plain loop.

local files = require "benchlab.system.files"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"

local versions = {}

local HERE = assert(system.resolve(files.split(arg[0])))

local function quoted(words)
  return ("%q, "):rep(#words):format(table.unpack(words))
end

local function text_of(size)
  local words, length = {}, 0
  math.randomseed(1)
  while length < size do
    words[#words + 1] = ("%x "):format(math.random(40) * math.random(40) * 7919)
    length = length + #words[#words]
  end
  math.randomseed()
  return table.concat(words):sub(1, size)
end

local function compiled_loop(folder, ...)
  local include = "-I" .. HERE .. "/../../../include"
  local flags = { "-O2", "-falign-functions=64", "-falign-loops=64", "-pthread", include }
  local words = { "cc", "-o", folder .. "/loop", HERE .. "/plain_loop.c", ... }
  assert(process.output(table.move(flags, 1, #flags, #words + 1, words)))
  return folder .. "/loop"
end

local KINDS = {}

function KINDS.c(workload, work, folder)
  local words = { ("%s/hooks/%s.c"):format(HERE, workload.c), "-DWORK=" .. work }
  table.move(workload.flags or {}, 1, #(workload.flags or {}), 3, words)
  local fields = ("run = lib.%s, setup = %s"):format(
    workload.run,
    workload.setup and "lib." .. workload.setup
  )
  local lib = ("local lib = bl.native { %q, flags = { %s} }"):format(
    words[1],
    quoted { table.unpack(words, 2) }
  )
  table.insert(words, "-DRUN=" .. workload.run)
  words[#words + 1] = workload.setup and "-DSETUP=" .. workload.setup
  return lib, fields, { compiled_loop(folder, table.unpack(words)) }
end

function KINDS.lua(workload, work, folder)
  output.save(folder .. "/body.lua", (workload.lua:gsub("WORK", work)))
  return "", 'run = dofile(bl.path "body.lua")', { "lua5.4", HERE .. "/plain_loop.lua", "body.lua" }
end

function KINDS.command(workload, work, folder)
  output.save(folder .. "/input", text_of(work * workload.bytes))
  local fields = ("run = bl.command { %s}"):format(quoted(workload.command))
  return "", fields, { compiled_loop(folder), table.unpack(workload.command) }
end

-- Returns the path of the suite, and the program that runs the plain loop.
function versions.write(workload, work, folder)
  assert(files.make_folder(folder))
  local kind = KINDS[workload.c and "c" or workload.lua and "lua" or "command"]
  local head, fields, loop = kind(workload, work, folder)
  local source = 'local bl = require "benchlab"\n%s\nbl.bench "workload" { %s }\n'
  output.save(folder .. "/suite.lua", source:format(head, fields))
  loop.cwd = folder
  return folder .. "/suite.lua", loop
end

return versions
