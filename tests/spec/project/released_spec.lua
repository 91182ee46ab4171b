-- What was written against a release, or stored with it, still works: see tests/released/README.md.

local bl = require "benchlab"
local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"

local RELEASE = require "tests.support.released"()

-- The members whose values were wrong in the release, by the name of their output.
local CORRECTED = {}

-- What these hold depends on the machine, or on how busy it is.
local VARYING = { caches = true, reasons = true, warnings = true, settle_ns = true }

-- Any other string is prose, which may be reworded.
local NAMING =
  { name = true, verdict = true, cause = true, culprit = true, answer = true, format = true }

local function words_of(text)
  local words = {}
  for word in text:gmatch "%S+" do
    words[#words + 1] = word
  end
  return words
end

local function lines_of(name)
  return ("\n" .. assert(files.read(RELEASE .. "/" .. name))):gmatch "\n([^#\n][^\n]*)"
end

local function run(line)
  local arguments = words_of(line)
  arguments.cwd = RELEASE
  return cli.run(arguments)
end

local function succeed(line)
  local outcome = run(line)
  assert.equal(0, outcome.status, outcome.err)
  return outcome.out
end

-- Maps each path in a document, such as ".results[].name", to the type of what is there. With
-- `exactly`, a path has its indices, and maps to the value where that is not prose.
local function flatten(value, exactly, path, key, into)
  path, into = path or "", into or {}
  if value == json.null then return into end
  local is_prose = type(value) == "string" and not NAMING[key] and type(key) ~= "number"
  into[path] = exactly and type(value) ~= "table" and not is_prose and { value } or type(value)
  for inner, held in pairs(type(value) == "table" and not VARYING[key] and value or {}) do
    local step = type(inner) == "string" and "." .. inner
      or ("[%s]"):format(exactly and inner or "")
    flatten(held, exactly, path .. step, inner, into)
  end
  return into
end

local function is_same(before, now)
  if type(before) ~= "table" or type(now) ~= "table" then return before == now end
  before, now = before[1], now[1]
  if type(before) ~= "number" or type(now) ~= "number" then return before == now end
  return math.abs(before - now) <= 1e-9 * math.abs(before)
end

-- Members may have been added since.
local function assert_keeps(name, stored, text, exactly)
  local now, lost = flatten(assert(json.decode(text, name)), exactly), {}
  for path, before in pairs(flatten(stored, exactly)) do
    local is_excused = (CORRECTED[name] or {})[path] or path:find "%.settle_ns$"
    if not is_excused and not is_same(before, now[path]) then
      lost[path] = { before = before, now = now[path] }
    end
  end
  assert.same({}, lost)
end

describe("the files of release d90c604", function()
  it("are as they were", function()
    local check = { "sha256sum", "--check", "--quiet", "SHA256SUMS", cwd = RELEASE }
    local outcome = assert(process.run(platform.on_host(check)))
    assert.same({ 0, "" }, { outcome.status, outcome.out })
  end)
end)

describe("a program written against release d90c604", function()
  for line in lines_of "runs.txt" do
    local status, name, kept, command = line:match "^(%d) (%S+) +(%a+) +(.*)$"
    local title = ("gets the same status and %s from %s"):format(kept, command)
    local function test()
      local outcome = run(command .. " --json -")
      assert.equal(tonumber(status), outcome.status, outcome.err)
      local stored = assert(json.read(("%s/outputs/%s.json"):format(RELEASE, name)))
      assert_keeps(name, stored, outcome.out, kept == "values")
    end
    -- These describe the machine, and count what its system counts.
    if command:find "^trace " or command:find "^compare " then
      it(title, test)
    else
      platform.linux_it("the release's output is Linux's", title, test)
    end
  end

  it("counts what it counted, in Lua and through the release's header", function()
    for line, calls in pairs { ["suite.lua counted"] = 2, ["native.lua hooks"] = 3 } do
      local report = json.decode(succeed(line .. " --seed 7 --json -"), line)
      assert.equal(calls, report.results[1].counters.calls)
    end
  end)

  it("gets exit status 2 for an error", function()
    assert.equal(2, run("compare old.json no-such.json").status)
    assert.equal(2, run("native.lua hooks --seed 8").status)
  end)

  it("has its preset planned", function()
    local plan = succeed "trace record --preset preset.lua --dry-run"
    if not platform.WINDOWS then assert.matches("cpu-clock/freq=499/", plan, 1, true) end
    assert.matches("DPC+INTERRUPT+TIMER -stackwalk TimerSetPeriodic", plan, 1, true)
  end)

  it("finds every command and option, and each takes what it took", function()
    local command, options
    for line in lines_of "options.txt" do
      local spellings, least, most, words = line:match "^  (.-): (%d) (%S+)(.*)$"
      if not spellings then
        command, options = line, {}
        assert.matches("Usage", succeed(command .. " --help"))
        for _, option in ipairs(require("benchlab.cli").parser(command)._options) do
          for _, spelling in ipairs(option._aliases) do
            options[spelling] = option
          end
        end
      end
      for spelling in (spellings or ""):gmatch "%S+" do
        local what = command .. " " .. spelling
        local option = assert(options[spelling], "there is no " .. what)
        assert(option._minargs <= tonumber(least) and option._maxargs >= tonumber(most), what)
        for word in words:gmatch "%S+" do
          assert(not option._convert or option._convert(word), what .. " " .. word)
        end
      end
    end
  end)

  it("finds every benchmark, section, preset, rule, setting and script by its name", function()
    for line in lines_of "names.txt" do
      local command, names = line:match "^(.-): (.*)$"
      local listed = " " .. succeed(command):gsub("[%s,]", " ")
      for name in names:gmatch "%S+" do
        assert(listed:find(" " .. name .. " ", 1, true), ("%s lacks %s"):format(command, name))
      end
    end
  end)
end)

describe("what was stored with release d90c604", function()
  it("as a trace or a capture has every table, row and column", function()
    local stored =
      { assert(bl.open(RELEASE .. "/game.etl")), assert(bl.open(RELEASE .. "/capture")) }
    for line in lines_of "tables.txt" do
      local words = words_of(line)
      local name, columns = words[1], table.concat(words, ", ", 4)
      for i, tr in ipairs(stored) do
        local rows = tonumber(words[1 + i])
        assert.equal(rows, rows and #tr[name]:select(columns), name)
      end
    end
    assert.equal(1, #stored[2].states:where "reason == 'page_fault'", "by the kernel's symbols")
  end)

  it("as a capture gets the cause that it got", function()
    local slowest = json.decode(succeed "trace analyze capture --json -", "the report").explain[1]
    assert.same({ "hard_faults", "data.pak" }, { slowest.cause, slowest.culprit })
  end)

  it("as a benchmark report is read with every sample and counter", function()
    for _, name in ipairs { "old.json", "new.json", "outputs/suite.json", "outputs/commands.json" } do
      local stored = { results = {} }
      for i, result in ipairs(json.read(RELEASE .. "/" .. name).results) do
        stored.results[i] = {}
        for member in ("name iters_per_sample samples_ns throughput counters"):gmatch "%S+" do
          stored.results[i][member] = result[member]
        end
      end
      assert_keeps(name, stored, succeed("convert --format json " .. name), true)
    end
  end)
end)
