-- Input past the stated limits, and a machine that runs short.

local cli = require "tests.support.cli"
local compress = require "tests.support.compress"
local files = require "benchlab.system.files"
local json = require "benchlab.format.json"
local lfs = require "lfs"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"
local suites = require "tests.support.suites"
local traces = require "tests.support.traces"

local US, MS = traces.US, traces.MS
local HEADER = "Application,ProcessID,SwapChainAddress,MsBetweenPresents\n"

local function joined(count, format)
  local parts = {}
  for i = 1, count do
    parts[i] = format:format(i)
  end
  return table.concat(parts)
end

local function present(w, ts, swap_chain)
  w:event(0, ts, "dxgi", 42, { pid = 8, tid = 9 }, w:pack("PI4I4I4I4", swap_chain or 7, 0, 0, 0, 0))
end

-- The trace with a field of its header changed.
local function with_header(offset, value, options)
  local bytes = table.concat(traces.buffers(function(w)
    w:sample(0, MS, 9, 1)
  end, options))
  return bytes:sub(1, 104 + offset) .. ("<I4"):pack(value) .. bytes:sub(109 + offset)
end

describe("past a limit", function()
  it("a trace is refused for its buffers, its CPUs, or what it would expand to", function()
    local function refusal(bytes)
      return cli.refusal { "trace", "analyze", scratch.file("a.etl", bytes) }
    end
    assert.matches("the limit is 64 MiB", refusal(with_header(0, (64 << 20) + 1)))
    assert.matches("2049 CPUs, and the limit is 2048", refusal(with_header(12, 2049)))
    local start = with_header(0, 64 << 20, { compression = 3, compress = compress.xpress })
    local bomb = ("<I4c44I4I2c26"):pack(80, "", 100 << 20, 0x40, "")
    assert.matches("expand over 100 times", refusal(start .. bomb))
  end)

  it("a stack loses its outer frames", function()
    local frames = {}
    for i = 1, 1500 do
      frames[i] = i
    end
    local tr = traces.open(function(w)
      w:sample(0, MS, 9, 1)
      w:stack(0, MS, 9, w:frames(frames))
    end)
    assert.same({ 1024, 1024 }, { tr:unwind(tr.samples):value "count(), max(address)" })
  end)

  it("a log is refused for a line, its nesting, its runs or its columns", function()
    local run = '{"CaptureData":{"MsBetweenPresents":[5]%s}}'
    for content, words in pairs {
      [HEADER .. "a,1,0x1,5\n" .. ("a"):rep(65537)] = "log:3: this line is over 64 KiB",
      [('{"a":'):rep(1001)] = "log:1: not valid JSON: .* nested",
      [('{"Runs":[%s]}'):format(run:format(""):rep(257, ","))] = "more than 256 runs",
      [('{"Runs":[%s]}'):format(run:format(joined(1024, ',"Ms%d":[1]')))] = "than 1024 columns",
      ["FrameTime" .. (",a"):rep(1024) .. "\n5"] = "log:1: more than 1024 columns",
    } do
      assert.matches(words, cli.refusal { "trace", "frames", scratch.file("log", content) })
    end
  end)

  it("only the streams with most frames are shown, with a warning", function()
    local log = scratch.file("log.csv", HEADER .. joined(300, "a,1,0x%x,5\n") .. "a,1,0x12c,5\n")
    local trace = traces.file(function(w)
      for i = 2, 602 do
        present(w, i * US, math.min(i // 2, 300))
      end
    end)
    for _, path in ipairs { log, trace } do
      local out, err = cli.ok { "trace", "frames", path, "--json=-" }
      local streams = json.decode(out, path).frames
      assert.same({ 256, "0x12C" }, { #streams, streams[1].swap_chain })
      assert.matches("of 300 streams, only the 256", out .. err)
    end
  end)

  it("an expression is refused for its nesting", function()
    local rows = require("benchlab").table({ { a = 1 } }, "a")
    for _, deep in ipairs { ("("):rep(9999) .. "a", ("-"):rep(9999, " "), ("a"):rep(9999, "+") } do
      assert.matches(
        "^this [%a ]* too [%a ]*, at character %d%d%d:",
        select(2, pcall(rows.where, rows, deep))
      )
    end
    local results = scratch.file("go.txt", "BenchmarkA 1 2 ns/op\n")
    assert.matches("nested", cli.refusal { "stat", results, "--filter=" .. ("("):rep(9999) })
  end)

  it("spans that all overlap fail one section, and the page is still written", function()
    local trace = traces.file(function(w)
      for i = 1, 6000 do
        w:switch(0, i * US, i % 2 * 9, (i + 1) % 2 * 9, traces.WAITING, traces.DELAY)
        w:interrupt(0, i, 9 * MS, "dpc", 1)
      end
      for _, ts in ipairs { 0, 100 * US, 200 * US, 7 * MS } do
        present(w, ts)
      end
    end)
    local page = scratch.file "page.html"
    local result = cli.run { "trace", "analyze", trace, "-s", "explain,dpc", "--html", page }
    assert.matches("^benchlab: section 'explain' failed: [^\n]* overlaps[^\n]*\n$", result.err)
    assert.same({ 2, "file" }, { result.status, lfs.attributes(page, "mode") })
  end)

  platform.linux_it("it needs a sparse file", "a file of text is refused unread", function()
    local path = scratch.file "huge.csv"
    assert(io.open(path, "wb")):close()
    assert(process.output { "truncate", "--size=1025M", path })
    assert.matches("huge.csv is over 1 GiB", cli.refusal { "trace", "frames", path })
  end)
end)

describe("a time that is years away", function()
  it("leaves the page as small as ever", function()
    local trace = traces.file(function(w)
      for _, ts in ipairs { MS, 2 * MS, 3 * MS, 4 * MS, 30 * 365 * 86400 * 1000 * MS } do
        w:switch(0, ts, 0, 9, traces.RUNNING, 0)
        present(w, ts + US)
        w:interrupt(0, ts + 3 * US, US, "dpc", 5)
        w:switch(0, ts + 9 * US, 9, 0, traces.WAITING, traces.DELAY)
      end
    end)
    local log = scratch.file("log.csv", HEADER .. "a,1,0x1,5\na,1,0x1,9e11\na,1,0x1,5\n")
    assert(#cli.ok { "trace", "analyze", trace, "--html=-" } < 500000)
    assert(#cli.ok { "trace", "frames", log, "--html=-" } < 500000)
  end)
end)

describe("a machine that runs short", function()
  local function limited(limit, arguments)
    return process.run { "/bin/sh", "-c", ("ulimit %s; %s"):format(limit, cli.command(arguments)) }
  end

  platform.linux_it("it needs ulimit", "of disk leaves the earlier report whole", function()
    local folder = scratch.folder { ["report.html"] = "earlier" }
    local result =
      limited("-f 64", { "trace", "analyze", traces.demo(), "--html=report.html", cwd = folder })
    assert.same({ 2, "earlier" }, { result.status, files.read(folder .. "/report.html") })
    assert.matches("^benchlab: cannot write report.html: File too large\n$", result.err)
    assert.equal("report.html\n", process.output { "ls", folder })
    local full = cli.refusal { "trace", "report", traces.demo(), "--out=/dev/full" }
    assert.matches("No space left on device", full)
  end)

  -- The sanitizers reserve more address space than any of these limits allows.
  local memory_it = suites.SANITIZED and function() end or platform.linux_it

  memory_it("it needs ulimit", "of memory says so at any point, and spoils no file", function()
    local folder = scratch.folder()
    local command = { "trace", "analyze", traces.demo(), "--json=out.json", cwd = folder }
    cli.ok(command)
    local whole, endings = files.read(folder .. "/out.json"), {}
    for mebibytes = 12, 300, 8 do
      local result = limited("-v " .. mebibytes * 1024, command)
      endings[result.status] = true
      assert.matches(result.status == 2 and "^benchlab: out of memory[^\n]*\n$" or "", result.err)
      assert.equal(whole, files.read(folder .. "/out.json"))
    end
    assert.same({ [0] = true, [2] = true }, endings)
  end)
end)
