-- The specs run in the Linux build and, under Wine, in the Windows one. This is what differs.

local files = require "benchlab.files"
local output = require "benchlab.output"
local process = require "benchlab.process"
local scratch = require "tests.support.scratch"
local system = require "benchlab.core.os"

local platform = {}

platform.WINDOWS = system.platform == "windows"
platform.EXE = platform.WINDOWS and ".exe" or ""

-- Declares a test that the Windows build skips, for a reason such as "it needs LD_PRELOAD".
function platform.linux_it(reason, name, test)
  local busted = require "busted"
  if not platform.WINDOWS then return busted.it(name, test) end
  busted.pending(("%s (on Windows: %s)"):format(name, reason))
end

-- The program that compiles C for the build under test, as the machine that runs `make` names it.
platform.CC = platform.WINDOWS and os.getenv "BENCHLAB_MINGW" .. "-gcc" or "cc"

local function bridge()
  return files.split(system.executable()) .. "/host.exe"
end

-- Changes a program, as `process.run` takes it, so that it is one of the machine that runs `make`.
-- Under Wine it then gets no input and no `env`.
function platform.on_host(program)
  if platform.WINDOWS then table.insert(program, 1, bridge()) end
  return program
end

local tools

-- The environment in which the Windows build finds a compiler and git, which are the host's.
function platform.tools()
  if not platform.WINDOWS then return {} end
  local bytes = not tools and assert(files.read(bridge()))
  tools = tools or scratch.folder()
  for _, name in ipairs(bytes and { platform.CC, "git" } or {}) do
    output.save(("%s/%s.exe"):format(tools, name), bytes)
  end
  return { CC = platform.CC, PATH = system.resolve(tools) .. ";" .. os.getenv "PATH" }
end

local built = {}

-- The path of a program for the build under test, from a C file and more flags. It is built once.
-- With "-shared" it is a library.
function platform.build(source, ...)
  local key = table.concat({ source, ... }, " ")
  if not built[key] then
    local suffix = key:find " %-shared" and require("benchlab.core.native").suffix or platform.EXE
    local path = system.resolve(scratch.folder()) .. "/" .. source:match "([^/\\]*)%.c$" .. suffix
    local command = { platform.CC, "-std=c11", "-Isrc", "-Iinclude", "-o", path, source, ... }
    assert(process.output(platform.on_host(command)))
    built[key] = system.resolve(path)
  end
  return built[key]
end

return platform
