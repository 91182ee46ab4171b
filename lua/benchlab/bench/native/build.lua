-- Runs the compiler, finds out what it read, and puts the library into the cache.

local cache = require "benchlab.bench.native.cache"
local core = require "benchlab.core.native"
local files = require "benchlab.system.files"
local flags = require "benchlab.bench.native.flags"
local new_inputs = require "benchlab.bench.native.inputs"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local temporary = require "benchlab.system.temporary"
local terminal = require "benchlab.system.terminal"

local IS_WINDOWS = system.platform == "windows"
local LIBRARIES = IS_WINDOWS and {} or { "-lm", "-pthread" }
local MOST_TRIES = 3

---@class Build
---@field compiler string[] the first words of the command
---@field words string[] all of it: the compiler, its flags and the sources
---@field folder string absolute, where it runs
---@field stem string of its entry in the cache

---@param program Program
---@param ... string
local function append(program, ...)
  table.move({ ... }, 1, select("#", ...), #program + 1, program)
end

---@param program Program
---@return Outcome? outcome
---@return string? message
local function run(program)
  local outcome, message = process.run(program)
  if system.interrupted() then return nil, "interrupted" end
  if not outcome then return nil, message .. "; install a compiler, or name one in CC or CXX" end
  if outcome.status == 0 then return outcome end
  return nil, "the compiler failed:\n" .. outcome.err:gsub("%s+$", "")
end

---@param build Build
---@return Program program that lists the headers, and where they are looked for
local function listing(build)
  local program = { cwd = build.folder, env = { LC_ALL = "C" } }
  for i, word in ipairs(build.words) do
    -- These would send the list elsewhere.
    local diverts = word:find "^%-MM?D$" or word:find "^%-MF" or build.words[i - 1] == "-MF"
    program[#program + 1] = not diverts and word or nil
  end
  append(program, "-M", "-v", "-w")
  return program
end

---Shared libraries are loaded from where they were linked. Only the older DT_RPATH comes before
---LD_LIBRARY_PATH, which would give both sides of a comparison the same one.
---@param build Build
---@param facts FlagFacts
---@param draft string
---@return Program
local function linking(build, facts, draft)
  local program = { cwd = build.folder }
  for i, word in ipairs(build.words) do
    -- A library without a soname is loaded by the path that it was linked by.
    local is_library = flags.is_shared_library(word) and build.words[i - 1] ~= "-Xlinker"
    program[i] = is_library and flags.located(word, build.folder) or word
  end
  for _, folder in ipairs(IS_WINDOWS and {} or facts.folders) do
    append(program, "-Wl,--disable-new-dtags", "-Xlinker", "-rpath=" .. folder)
  end
  append(program, table.unpack(LIBRARIES))
  append(program, "-shared", "-o", draft)
  return program
end

---@param program Program
---@param rules string where the linker lists its inputs, unless it is too old to
---@return Outcome? outcome
---@return string? message
local function link(program, rules)
  append(program, "-Xlinker", "--dependency-file=" .. rules)
  local outcome, message = run(program)
  if outcome or not assert(message):find "%-%-dependency%-file" then return outcome, message end
  program[#program], program[#program - 1] = nil, nil
  return run(program)
end

---@param build Build
---@return string? path nil, without a message, when an input changed meanwhile
---@return string? message
local function try(build)
  local scratch <close> = temporary.folder((files.split(build.stem)))
  local draft, rules = scratch.path .. "/hooks" .. core.suffix, scratch.path .. "/rules"
  local began = cache.file_time(scratch.path)
  local facts, inputs = flags.read(build.words, build.folder), new_inputs(build.folder)
  for _, word in ipairs(build.compiler) do
    if not word:find "^%-" then inputs:add_program(word) end
  end
  inputs:add_named(facts)
  local listed, unlisted = run(listing(build))
  if listed then inputs:add_compiled(listed.out, listed.err) end
  if system.interrupted() then return nil, unlisted or "interrupted" end
  local foreseen = cache.list(inputs.paths)
  local before = cache.contents(foreseen)

  -- If both fail, this one says why without the noise of -v.
  local built, message = link(linking(build, facts, draft), rules)
  if not built or not listed then return nil, message or unlisted end
  inputs:add_linker_rules(files.read(rules) or "")
  local all = cache.list(inputs.paths)
  local contents = cache.contents(all)
  local _, newest = core.stamp(all)
  local is_touched = newest > began and newest <= cache.file_time(scratch.path)
  if is_touched or cache.contents(foreseen) ~= before then return nil end

  if built.err ~= "" then terminal.note((built.err:gsub("%s+$", ""))) end
  return cache.store(build.stem, draft, all, contents)
end

---@param build Build
---@return string? path of the library
---@return string? message
return function(build)
  for _ = 1, MOST_TRIES do
    local path, message = try(build)
    if path or message then return path, message end
  end
  return nil, "its files keep changing while they are compiled; try again when they have settled"
end
