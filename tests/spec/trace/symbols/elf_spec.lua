local bl = require "benchlab"
local cli = require "tests.support.cli"
local lfs = require "lfs"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local recordings = require "tests.support.recordings"
local scratch = require "tests.support.scratch"

local BUILD_ID, BASE = "0123456789abcdef0123456789abcdef01234567", 0x7F0000000000
local SOURCE = [[
namespace engine { struct World { int step(int) const; }; int World::step(int n) const { return n; } }
extern "C" { __attribute__((used)) static int hidden(int n) { return n + 1; } }
]]

local function run(...)
  return assert(process.output { ... })
end

local library, offsets

-- Its code's addresses differ from its offsets in the file.
local function build()
  if library then return end
  local folder, shift = scratch.folder { ["a.cc"] = SOURCE }, 0x200000
  library, offsets = folder .. "/libengine.so", {}
  local linking = ("-Wl,--build-id=0x%s,-Ttext-segment=0x%x"):format(BUILD_ID, shift)
  run("g++", "-shared", "-fPIC", linking, "-o", library, folder .. "/a.cc")
  for address, name in run("nm", library):gmatch "(%x+) [tT] (%S+)" do
    offsets[name:match "step" or name:match "hidden" or name] = tonumber(address, 16) - shift + 1
  end
end

-- A recording with a sample in each of the two functions.
local function sampled(path, identity)
  return recordings.folder(function(w)
    identity.offset = 0x1000
    w:map({ ts = 0, pid = 40 }, BASE + 0x1000, 0x1000, path, identity)
    for i, name in ipairs { "step", "hidden" } do
      w:sample("cpu-clock", recordings.at(i, 40, 0), { ip = BASE + offsets[name] })
    end
  end)
end

local function with_id(hex)
  return {
    build_id = hex:gsub("..", function(digits)
      return string.char(tonumber(digits, 16))
    end),
  }
end

local function names(folder, options)
  return (assert(bl.open(folder, options)).samples:values "symbol")
end

local NAMED = { "libengine.so!engine::World::step", "libengine.so!hidden" }

local function it_on_linux(name, test)
  platform.linux_it("it has no libelf", name, function()
    build()
    test()
  end)
end

describe("names from ELF files", function()
  it_on_linux("need no option, and read as in the source", function()
    assert.same(NAMED, names(sampled(library, with_id(BUILD_ID))))
  end)

  it_on_linux("are not taken from another build", function()
    local folder = sampled(library, with_id(BUILD_ID:reverse()))
    local result = cli.run { "trace", "analyze", folder, "-s", "sampled" }
    assert.matches("libengine.so is not the build that was recorded", result.out .. result.err)
    assert.matches(("libengine.so+0x%x"):format(offsets.step), result.out, 1, true)
  end)

  it_on_linux("go by the inode when no build id was recorded", function()
    local inode = lfs.attributes(library, "ino")
    assert.same(NAMED, names(sampled(library, { inode = inode })))
    assert.matches("+0x", names(sampled(library, { inode = inode + 1 }))[1], 1, true)
    assert.matches("+0x", names(sampled(library, {}))[1], 1, true)
  end)

  it_on_linux("come from --symbol-path, where a stripped file's symbols can lie apart", function()
    local place = scratch.folder()
    local folder = sampled("/elsewhere/libengine.so", with_id(BUILD_ID))
    local options = { symbols = true, symbol_path = { place } }
    run("strip", "-o", place .. "/libengine.so", library)
    assert.same({ NAMED[1], ("libengine.so+0x%x"):format(offsets.hidden) }, names(folder, options))
    run("objcopy", "--only-keep-debug", library, place .. "/libengine.so.debug")
    assert.same(NAMED, names(folder, options))
  end)
end)

describe("names from the kernel's symbols", function()
  it("cover its modules", function()
    local driver = -0x3F000000
    local kallsyms = "ffffffff81000000 T _text\nffffffff81000040 t schedule\n"
      .. "ffffffffc1000000 t azx_irq\t[snd_hda]\nffffffffc1000020 d table\t[snd_hda]\n"
    local tr = recordings.open(function(w)
      w:map({ ts = 0, pid = -1 }, driver, 0x1000, "/lib/modules/snd-hda.ko.xz")
      w:sample("cpu-clock", recordings.at(1, 40, 0), { ip = recordings.KERNEL + 0x48 })
      w:sample("cpu-clock", recordings.at(2, 40, 0), { ip = driver + 0x30 })
    end, {}, { kallsyms = kallsyms })
    assert.same({ "[kernel]!schedule", "snd-hda.ko.xz!azx_irq" }, (tr.samples:values "symbol"))

    local path = scratch.file("kallsyms", kallsyms)
    local index = assert(require("benchlab.core.symbols").index_kallsyms(path))
    assert.same(
      { driver, -0x7EFFFFC0 },
      { index:address_of "azx_irq", index:address_of "schedule" }
    )
    assert.is_nil((index:address_of "table"))
  end)
end)
