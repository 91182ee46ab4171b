-- Runs the examples of the manual, a page at a time. A block of Lua or C names its file in its first
-- line, and each `benchlab` line of a shell block is a command.

local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"
local traces = require "tests.support.traces"

-- The examples are the same in every build, and take a while.
if platform.WINDOWS or suites.SANITIZED then return end

local SUITE = 'require("benchlab").bench "a" { run = function() end }'
local LOG = "Application,ProcessID,MsBetweenPresents\n" .. ("game.exe,1,9\n"):rep(9)

-- A folder with the files that examples take for granted, which is a repository too.
local function workplace()
  local trace = files.read(traces.demo())
  local folder = scratch.folder {
    ["game.etl"] = trace,
    ["trace.etl"] = trace,
    ["new.etl"] = trace,
    ["capture.csv"] = LOG,
    ["old.csv"] = LOG,
    ["suite.lua"] = SUITE,
    ["bench/suite.lua"] = SUITE,
    Makefile = "all:\n",
  }
  local script = "git init -q && git add bench Makefile"
    .. " && git -c user.name=test -c user.email=test@example.invalid commit -qm first"
    .. " && git update-ref refs/remotes/origin/main HEAD"
  assert(process.output { "sh", "-c", script, cwd = folder })
  return folder
end

-- A recording is only planned, so that no test needs privileges or sees other processes.
local function run(line, folder)
  local words = line:gsub("^sudo %-E ", ""):gsub("^sudo ", ""):match "^[%w/]*benchlab (.*)"
  if not words then return end
  if not words:find "%-%-dry%-run" then words = words:gsub("^trace record", "%0 --dry-run") end
  local result = process.run { "sh", "-c", cli.command { cwd = folder } .. " " .. words }
  local may_refuse = words:find "^trace check"
  local may_regress = words:find "^ab " or words:find "compare "
  local worst = may_refuse and 2 or may_regress and 1 or 0
  assert(result.status <= worst, ("%s\nexit status %d: %s"):format(line, result.status, result.err))
end

local function check_examples(text)
  local folder = workplace()
  for language, code, after in text:gmatch "\n```(%l+)\n(.-\n)```()" do
    if language == "lua" or language == "c" then
      local name = assert(code:match "^[-/][-*] ([%w-]+%.%l+)", "no file is named for:\n" .. code)
      assert(text:find(name, after, true), name .. " is never used")
      output.save(folder .. "/" .. name, code)
    elseif language == "sh" or language == "bat" then
      for line in code:gmatch "[^\n]+" do
        run(line, folder)
      end
    end
  end
end

local function check_links(page, text)
  for path, anchor in text:gmatch "%]%(([%w./_-]*)#?([%w-]*)%)" do
    local target = path == "" and page or files.split(page) .. "/" .. path
    assert(lfs.attributes(target), "no " .. target)
    local is_there = anchor == ""
    for heading in (is_there and "" or files.read(target)):gmatch "\n#+ ([^\n]*)" do
      is_there = is_there or heading:lower():gsub("[^%w -]", ""):gsub(" ", "-") == anchor
    end
    assert(is_there, ("no heading %s in %s"):format(anchor, target))
  end
end

describe("the manual", function()
  local pages, readme = { "README.md" }, assert(files.read "README.md")
  for name in lfs.dir "docs" do
    pages[#pages + 1] = name:find "%.md$" and "docs/" .. name or nil
  end
  for _, page in ipairs(pages) do
    it(("has working examples and links in %s"):format(page), function()
      local text = assert(files.read(page))
      assert(page == "README.md" or readme:find(page, 1, true), "the README does not list it")
      check_links(page, text)
      check_examples(text)
    end)
  end
end)
