-- Traces and logs that come through a pipe, or in a .gz or .zip.

local archives = require "tests.support.archives"
local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local gzip = require "benchlab.core.gzip"
local json = require "benchlab.format.json"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"
local traces = require "tests.support.traces"

local zip = archives.zip
local LOG = "FrameTime\n10\n10\n40\n"

-- Calls one of `cli`'s functions, and checks that the run left nothing in its temporary folder.
local function tidily(run, arguments)
  arguments.env = { TMPDIR = scratch.folder() }
  local result = run(arguments)
  assert.same({}, scratch.names_in(arguments.env.TMPDIR))
  return result
end

local function rate(path, input)
  return tidily(cli.json, { "trace", "frames", path, input = input }).frames[1].avg_fps
end

local function refusal(content, command)
  return tidily(cli.refusal, { "trace", command or "frames", scratch.file("x.zip", content) })
end

describe("a frame log", function()
  it("is read from an archive of any name, and from standard input", function()
    for _, content in ipairs {
      LOG,
      gzip.compress(LOG),
      gzip.compress(LOG:sub(1, 12)) .. gzip.compress(LOG:sub(13)),
      zip { { "log", LOG, method = 0 } },
      zip {
        { "run/", "" },
        { "run/notes.txt", "x", flags = 1 },
        { "run/a_summary.csv", "x" },
        { "run/A.CSV", LOG },
        { "__MACOSX/run/._A.CSV", "x" },
      },
    } do
      assert.same({ 50, 50 }, { rate(scratch.file("log", content)), rate("-", content) })
    end
  end)

  it("has its own name in messages, and gives its program's", function()
    local name = "game_2024-01-02_03-04-05.csv"
    local path = scratch.file("a.zip", zip { { name, LOG .. "-1\n" } })
    local report = cli.json { "trace", "frames", path }
    assert.equal("game", report.frames[1].process)
    assert.matches("a.zip/" .. name .. ":5: ", report.warnings[1], 1, true)
    path = scratch.file(name .. ".gz", gzip.compress(LOG))
    assert.equal("game", cli.json({ "trace", "frames", path }).frames[1].process)
  end)

  it("is compared with one from standard input", function()
    local old = scratch.file("old.gz", gzip.compress "FrameTime\n10\n")
    assert.equal(1, cli.run({ "trace", "compare", old, "-", "--threshold=5", input = LOG }).status)
  end)

  platform.linux_it("it needs a POSIX shell", "is read from every kind of pipe", function()
    local folder = scratch.folder { log = LOG, packed = zip { { "a.csv", LOG } } }
    for _, script in ipairs {
      'cat log | "$0" trace frames /dev/stdin --json=-',
      'cat packed | "$0" trace frames - --json=-',
      'mkfifo fifo; cat log >fifo & "$0" trace frames fifo --json=-',
      '"$0" trace frames <(cat packed) --json=-',
    } do
      local out = assert(process.output { "bash", "-c", script, cli.path, cwd = folder })
      assert.equal(50, json.decode(out, script).frames[1].avg_fps)
    end
  end)

  platform.linux_it("it needs a POSIX shell", "leaves no copy when benchlab is killed", function()
    local folder, temporary = scratch.folder(), scratch.folder()
    -- A pipe holds less than is written here, so benchlab is copying by the time it is killed.
    local script = 'mkfifo fifo; TMPDIR="$1" "$0" trace frames fifo & '
      .. "exec 3>fifo; head -c 3000000 /dev/zero >&3; kill -9 $!; wait"
    assert(process.run { "bash", "-c", script, cli.path, temporary, cwd = folder })
    assert.same({}, scratch.names_in(temporary))
  end)
end)

describe("a trace", function()
  local function perfview(trace)
    return zip {
      { "symbols\\game.ni.pdb\\0A1\\game.ni.pdb", "symbols" },
      { "PerfViewLogFile.txt", "notes" },
      { "frames.csv", LOG },
      { "PerfViewData.etl", trace },
    }
  end

  it("is read from an .etl.zip, a .gz or standard input by every command", function()
    local plain = traces.game { frames = 20 }
    local bytes = assert(files.read(plain))
    local zipped = scratch.file("a.etl.zip", perfview(bytes))
    local gzipped = scratch.file("a.etl.gz", gzip.compress(bytes))
    for _, command in ipairs {
      { "frames", "--top=5" },
      { "analyze", "--no-presentmon" },
      { "report", "--top=5" },
      { "export", "--table=frames" },
      { "query", "-e#tr.frames" },
    } do
      local expected = cli.ok { "trace", command[1], plain, command[2] }
      for _, path in ipairs { zipped, gzipped, "-" } do
        local out = tidily(cli.ok, { "trace", command[1], path, command[2], input = bytes })
        local function unnamed(text, name)
          return (text:gsub(" " .. name:gsub("%p", "%%%0") .. "\n", "\n"))
        end
        assert.equal(unnamed(expected, plain), unnamed(out, path))
      end
    end
    local tr = assert(require("benchlab").open(zipped))
    assert.same({ zipped, #require("benchlab").open(plain).frames }, { tr.path, #tr.frames })
  end)

  it("of Linux brings the files that lie beside it, inside a zip or outside a .gz", function()
    local recording = recordings.bytes(function(w)
      for _, us in ipairs { 1, 9000 } do
        w:sample("sched:sched_waking", recordings.at(us, 40, 0), { pid = 41 })
      end
    end, { events = { "sched:sched_waking" } })
    local presents = recordings.presents { { 1000, 1100, 1, 40, 1 }, { 5000, 5100, 1, 40, 1 } }
    local folder = scratch.folder {
      ["perf.data.gz"] = gzip.compress(recording),
      ["presents.log"] = presents,
    }
    local zipped = zip {
      { "presents.log", "another capture's" },
      { "a/perf.data", recording },
      { "a/presents.log", presents },
      { "a/kallsyms", "ffffffff81000000 T _text\n" },
    }
    assert.same({ 250, 250 }, { rate(folder .. "/perf.data.gz"), rate("-", zipped) })
  end)

  it("that is none is refused under its own name", function()
    local content = zip { { "a.etl", ("\0"):rep(200) } }
    assert.matches("^[^ ]*x.zip/a.etl is not an .etl trace", refusal(content, "report"))
    assert.matches("^[^ ]*x.zip/a.etl is not an .etl trace", refusal(content))
    local opened, message = require("benchlab").open(scratch.file("x.zip", zip {}))
    assert.is_nil(opened)
    assert.matches("no file in it", message)
  end)
end)

describe("an archive", function()
  it("is refused with the reason", function()
    local gzipped, zipped = gzip.compress(LOG), zip { { "a.csv", LOG } }
    for content, reason in pairs {
      [gzipped:sub(1, -6)] = "damaged %(it is cut off",
      [gzipped:sub(1, -9) .. ("\0"):rep(8)] = "damaged %(its data is corrupt",
      [gzip.compress ""] = "x.zip is empty",
      [gzip.compress(zipped)] = "an archive inside an archive",
      [gzip.compress(("\0"):rep(257) .. "ustar\0")] = "a tar archive",
      ["7z\xBC\xAF\x27\x1C"] = "a 7z archive",
      [zipped:sub(1, -30)] = "damaged %(its list of files is missing",
      [zip {}] = "no file in it",
      [zip { { "a/", "" } }] = "no file in it",
      [zip { { "a.csv", "" } }] = "a.csv is empty",
      [zip { { "a.csv", LOG, checksum = 1 } }] = "damaged %(its data is corrupt",
      [zip { { "a.csv", LOG, size = 12 } }] = "damaged %(its data is corrupt",
      [zip { { "a.csv", LOG, size = 99 } }] = "damaged %(its data is corrupt",
      [zip { { "a.csv", LOG, flags = 1 } }] = "a.csv is encrypted",
      [zip { { "a.csv", LOG, method = 14 } }] = "a method other than Deflate",
      [zip { { "a.csv", LOG }, { "b.csv", LOG } }] = "holds 2 logs %(a.csv, b.csv%)",
      [zip { { "a.etl", LOG }, { "b.etl", LOG } }] = "holds 2 traces",
      [zip { { "a.pdb", LOG }, { "b.txt", LOG } }] = "holds no .etl",
      [zip { { "a.csv", LOG, size = 1 << 30 } }] = "expands over 200 times",
      [gzip.compress(("\n"):rep(1 << 22)):rep(1000)] = "expands over 200 times",
    } do
      assert.matches(reason, refusal(content))
    end
  end)
end)
