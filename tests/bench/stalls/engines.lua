-- The games of the trial. Their windows are sized so that a frame, drawn on the CPU, takes some
-- milliseconds.

local files = require "benchlab.system.files"
local system = require "benchlab.core.os"

local BUILT = files.split(system.executable()) .. "/stalls"
local SOURCE = system.resolve "tests/bench/stalls"

local function set(words)
  local members = {}
  for word in words:gmatch "%S+" do
    members[word] = true
  end
  return members
end

-- An engine into which plant.c is loaded, and which makes `call` in every frame.
local function preloaded(name, call, command, steady_work)
  return {
    name = name,
    command = command,
    preload = BUILT .. "/libplant.so",
    env = { BENCHLAB_STALL_CALL = call, BENCHLAB_STALL_STEADY_WORK = steady_work },
    kinds = set "work sleep sleeper thread chain server read reader direct sync mapped memory hang",
    work = { "^libplant%.so$" },
    memory = { "^libplant%.so$" },
    can_be_paced = true,
  }
end

-- With its command stream on, Wine presents from a thread that waits for the game's own. Work in
-- that is then another thread's.
local function wine(name, command_stream)
  return {
    name = name,
    command = { "wine", BUILT .. "/d3d9.exe" },
    env = { WINE_D3D_CONFIG = "csmt=" .. command_stream },
    kinds = set "work sleep timeout sleeper thread read reader sync memory hang",
    work = { "^d3d9%.exe$" },
    memory = { "^d3d9%.exe$" },
    work_cause = command_stream == 1 and "blocked" or nil,
    is_wine = true,
  }
end

return {
  {
    name = "love",
    command = { "love", SOURCE .. "/love" },
    env = { MESA_SHADER_CACHE_DISABLE = "true" },
    kinds = set "work sleep thread read sync memory shader hang",
    work = { "^%[anon%]$", "^libluajit" },
    memory = { "^libc%.so", "^liblove" },
  },
  preloaded("neverball", "glClear", { "/usr/games/neverball" }),
  preloaded("vkcube", "vkQueueSubmit", { "vkcube", "--width", "640", "--height", "480" }),
  preloaded("glmark2", "XPending", { "glmark2", "-s", "400x300", "-b", "jellyfish:duration=600" }),
  preloaded(
    "vkcube-small",
    "vkQueueSubmit",
    { "vkcube", "--width", "200", "--height", "150" },
    "150"
  ),
  wine("wine", 1),
  wine("wine-csmt0", 0),
  preloaded(
    "godot",
    "XPending",
    { "godot3-runner", "--audio-driver", "Dummy", "--path", SOURCE .. "/godot" }
  ),
}
