-- What the games run in: a display, a home folder, data files on a disk, and cgroups.

local failure = require "benchlab.system.failure"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local machine = require "benchlab.core.machine"
local output = require "benchlab.system.output"
local process = require "benchlab.system.process"
local recorder = require "benchlab.core.recorder"

local Environment = {}
Environment.__index = Environment

local DATA, DATA_SIZE = { "level.pak", "music.pak", "textures.pak" }, 128 << 20
local NEVERBALL =
  "width 320\nheight 240\nfullscreen 0\nvsync 0\nreflection 0\nshadow 0\nbackground 0\n"

-- Makes a cgroup in the hierarchy that has a controller. Freezing needs only version 2.
local function make_cgroup(controller, name)
  local root
  for folder, kind, options in files.read("/proc/mounts"):gmatch "%S+ (%S+) (cgroup2?) (%S+)" do
    local offered = kind == "cgroup" and options or files.read(folder .. "/cgroup.subtree_control")
    if controller == "freezer" then
      root = kind == "cgroup2" and folder or root
    elseif offered:find("%f[%w]" .. controller .. "%f[%W]") then
      root = folder
    end
  end
  local path = root and root .. "/" .. name
  return path and files.make_folder(path) and path or nil
end

function Environment:start_display()
  local path = self.folder .. "/display"
  local number <close> = assert(io.open(path, "w"))
  self.server = failure.check(process.start {
    stdout = number,
    stderr = false,
    "taskset",
    "-c",
    self.other_cpu,
    "Xvfb",
    "-displayfd",
    "1",
    "-nolisten",
    "tcp",
    "-noreset",
    "-screen",
    "0",
    "1024x768x24",
  })
  while files.read(path) == "" do
    if self.server:wait(50e6) then failure.raise "Xvfb did not start" end
  end
  self.env.DISPLAY = ":" .. files.read(path):match "%d+"
end

function Environment:run(...)
  return process.run { env = self.env, cwd = self.folder, ... }
end

function Environment:set_up()
  files.make_folder(self.folder .. "/.neverball")
  output.save(self.folder .. "/.neverball/neverballrc", NEVERBALL)
  for _, name in ipairs(DATA) do
    output.save(self.folder .. "/" .. name, ("x"):rep(DATA_SIZE))
  end
  self:run "sync"
  self:start_display()
end

-- Leaves the data files out of the page cache, and Wine ready but not running.
function Environment:prepare(engine)
  if not self.server then self:set_up() end
  for _, name in ipairs(DATA) do
    self:run("dd", "if=" .. name, "iflag=nocache", "count=0")
  end
  os.remove(self.folder .. "/save.dat")
  if engine.is_wine and not lfs.attributes(self.env.WINEPREFIX) then
    self:run "wineboot"
    self:run("wineserver", "-w")
  end
  self:run "sync"
end

function Environment:__close()
  if self.server then self.server:interrupt() end
  if lfs.attributes(self.env.WINEPREFIX) then self:run("wineserver", "-k") end
  recorder.pause(300)
  for _, path in pairs(self.cgroups) do
    lfs.rmdir(path)
  end
end

return function(folder)
  local cpus, name = machine.allowed(), select(2, files.split(folder))
  local self = setmetatable({
    folder = folder,
    game_cpu = tostring(cpus[#cpus]),
    other_cpu = tostring(cpus[1]),
    cgroups = { freezer = make_cgroup("freezer", name), cpu = make_cgroup("cpu", name) },
    env = {
      HOME = folder,
      XDG_CONFIG_HOME = folder,
      XDG_CACHE_HOME = folder,
      XDG_RUNTIME_DIR = folder,
      SUDO_UID = false,
      WAYLAND_DISPLAY = false,
      LIBGL_ALWAYS_SOFTWARE = "1",
      SDL_AUDIODRIVER = "dummy",
      WINEPREFIX = folder .. "/wine",
      WINEDEBUG = "-all",
      WINEDLLOVERRIDES = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=",
    },
  }, Environment)
  return self
end
