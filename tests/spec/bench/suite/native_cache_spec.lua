-- Each suite here fails with the value that was compiled into it, so nothing is timed.

local cli = require "tests.support.cli"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local output = require "benchlab.system.output"
local platform = require "tests.support.platform"
local process = require "benchlab.system.process"
local scratch = require "tests.support.scratch"

local SUITE = [[local bl = require "benchlab"
%s
local lib = bl.native { "hooks.c", flags = { %s } }
bl.bench "a" { run = lib.tell }]]

local HOOKS = [[#include "benchlab.h"
#include <stdio.h>
%s
BL_EXPORT int64_t tell(bl_case *c) {
    static char text[20];
    sprintf(text, "value %%d", VALUE);
    c->error = text;
    return 0;
}]]

local CALLS = "int value(void);\n#define VALUE value()"

local Project = {}
Project.__index = Project

-- `top` is C that defines VALUE. The compiler is a script, which counts its builds.
local function project(top, flags, prelude)
  local folder = scratch.folder {
    ["suite.lua"] = SUITE:format(prelude or "", flags or ""),
    ["hooks.c"] = HOOKS:format(top),
    ["wrapper"] = 'echo "$@" >>log; exec "$@"',
  }
  local logging = table.concat(platform.on_host { "sh", "wrapper", platform.CC }, " ")
  local env = { XDG_CACHE_HOME = folder .. "/cache", CC = logging }
  return setmetatable({ folder = folder, env = env }, Project)
end

function Project:write(name, text)
  assert(files.make_folder((files.split(self.folder .. "/" .. name))))
  output.save(self.folder .. "/" .. name, text)
end

function Project:sh(line)
  assert(process.output(platform.on_host { "sh", "-c", line, cwd = self.folder }))
end

-- Compiles a `value` that gives the number into value.o, and then runs the line.
function Project:make(number, line)
  self:write("value.c", ("int value(void) { return %d; }"):format(number))
  self:sh(("mkdir -p lib first && %s -fPIC -c value.c && %s"):format(platform.CC, line or ":"))
end

function Project:value()
  local err = cli.run({ self.folder .. "/suite.lua", env = self.env }).err
  return tonumber(err:match "failed: value (%d+)") or err
end

function Project:builds()
  return select(2, files.read(self.folder .. "/log"):gsub("%-shared", ""))
end

local function linux_it(name, test)
  platform.linux_it("it needs Linux's linker or environment", name, test)
end

describe("compiled hooks", function()
  local ARCHIVE = "ar rcs lib/libvalue.a value.o"
  for name, way in pairs {
    ["an object"] = { '"value.o"' },
    ["a static library that is named"] = { '"lib/libvalue.a"', ARCHIVE },
    ["a static library that -l finds"] = { '"-L", "lib", "-lvalue"', ARCHIVE },
    ["a member of a thin archive"] = { '"-Llib", "-lvalue"', "ar rcsT lib/libvalue.a value.o" },
    ["what a linker script names"] = { '"link.ld"', "echo 'INPUT(value.o)' >link.ld" },
  } do
    it("follow " .. name, function()
      local p = project(CALLS, way[1])
      p:make(1, way[2])
      assert.same({ 1, 1, 1 }, { p:value(), p:value(), p:builds() })
      p:make(2, way[2])
      assert.equal(2, p:value())
    end)
  end

  it("follow a system header, even if it keeps its size and its time", function()
    local p = project("#include <value.h>", '"-isystem", "my include", "-MMD"')
    for number = 1, 2 do
      p:write("my include/value.h", "")
      local path = p.folder .. "/my include/value.h"
      assert(io.open(path, "r+b")):write("#define VALUE ", number):close()
      lfs.touch(path, 1e9, 1e9)
      assert.same({ number, number }, { p:value(), p:value() })
    end
  end)

  it("follow a response file inside another", function()
    local p = project("", '"@outer"')
    p:write("outer", "'@in ner'")
    for number = 1, 2 do
      p:write("in ner", "-DVALUE=" .. number)
      assert.equal(number, p:value())
    end
  end)

  it("notice a header that comes to hide another", function()
    local p = project('#include "sub/value.h"', '"-Imissing", "-I./empty/", "-Ilast"')
    p:write("empty/other.h", "")
    for number, folder in ipairs { "last", "empty", "missing", "." } do
      p:write(folder .. "/sub/value.h", "#define VALUE " .. number)
      assert.equal(number, p:value())
    end
  end)

  linux_it("notice a library that comes to hide another", function()
    local p = project(CALLS, '"-Lfirst", "-Llib", "-lvalue"')
    local shared = "cc -shared value.o -o first/libvalue.so"
    for number, line in ipairs { ARCHIVE, "ar rcs first/libvalue.a value.o", shared } do
      p:make(number, line)
      assert.equal(number, p:value())
    end
  end)

  linux_it("follow the environment", function()
    for _, variable in ipairs { "CPATH", "C_INCLUDE_PATH" } do
      local p = project "#include <value.h>"
      for number = 1, 2 do
        p:write(number .. "/value.h", "#define VALUE " .. number)
        p.env[variable] = p.folder .. "/" .. number
        assert.equal(number, p:value())
      end
    end
    local p = project(CALLS, '"-lvalue"')
    for number = 1, 2 do
      p:make(number, ("mkdir -p %d/lib && ar rcs %d/lib/libvalue.a value.o"):format(number, number))
      p.env.LIBRARY_PATH = ("%s/%d/lib"):format(p.folder, number)
      assert.equal(number, p:value())
    end
  end)

  linux_it("follow the compiler that PATH leads to", function()
    local p = project ""
    p.env.CC, p.env.PATH = "mycc", ("%s/a:%s/b:%s"):format(p.folder, p.folder, os.getenv "PATH")
    for number, path in ipairs { "b/mycc", "b/mycc", "a/mycc" } do
      p:write(path, ('#!/bin/sh\nexec cc -DVALUE=%d "$@"'):format(number))
      p:sh("chmod +x " .. path)
      assert.equal(number, p:value())
    end
  end)

  it("are built again if a source changes meanwhile", function()
    local p = project '#include "value.h"'
    p:write("value.h", "#define VALUE 1")
    local editing = "grep -q 2 value.h || sed -i s/1/2/ value.h"
    p:write("wrapper", ('"$@" && case "$*" in *-shared*) %s;; esac'):format(editing))
    assert.same({ 2, 2 }, { p:value(), p:value() })
    p:write("wrapper", '"$@" && echo >>value.h')
    assert.matches("its files keep changing", p:value())
  end)

  it("are built once if the suite writes the same header at each load", function()
    local writing = 'io.open(bl.path "value.h", "w"):write "#define VALUE 1":close()'
    local p = project('#include "value.h"', "", writing)
    assert.same({ 1, 1, 1 }, { p:value(), p:value(), p:builds() })
  end)

  it("follow the libraries in the flags with a linker that cannot list its inputs", function()
    local p = project(CALLS, '"-Llib", "-lvalue"')
    p:write("wrapper", [[case "$*" in *--dep*) echo "--dependency-file?" >&2; exit 1;; esac; "$@"]])
    for number = 1, 2 do
      p:make(number, ARCHIVE)
      assert.equal(number, p:value())
    end
  end)

  it("are built again when the cache is damaged", function()
    local p = project "#define VALUE 1"
    assert.equal(1, p:value())
    for _, name in ipairs { "*-*.[sd][ol]*", "*.entry", "benchlab.h" } do
      for _, damage in ipairs {
        "truncate -s 0 $f",
        "truncate -s $(($(wc -c <$f) / 3)) $f",
        "yes | dd of=$f bs=100 count=9 conv=notrunc",
      } do
        p:sh(("f=$(ls -t cache/benchlab/native/*/%s | head -1); %s"):format(name, damage))
        assert.equal(1, p:value(), name .. ": " .. damage)
      end
    end
  end)

  it("leave the suite's random numbers alone", function()
    local p = project "#define VALUE 1"
    p:write("suite.lua", 'require("benchlab").native "hooks.c" print(math.random(1 << 40))')
    local arguments = { p.folder .. "/suite.lua", "--seed=1", env = p.env }
    assert.equal(cli.ok(arguments), (cli.ok(arguments)))
  end)

  linux_it("load a shared library from where it was linked, before LD_LIBRARY_PATH", function()
    for flags, soname in pairs {
      ['"-Llib", "-lvalue"'] = "",
      ['"lib/libvalue.so"'] = "",
      ['"./lib/libvalue.so"'] = "-Wl,-soname,libvalue.so",
    } do
      local p = project(CALLS, flags)
      p:make(1, "cc -shared value.o -o lib/libvalue.so " .. soname)
      p:make(2, "cc -shared value.o -o first/libvalue.so " .. soname)
      p.env.LD_LIBRARY_PATH = p.folder .. "/first"
      assert.equal(1, p:value())
    end
  end)
end)
