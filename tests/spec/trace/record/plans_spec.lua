local cli = require "tests.support.cli"
local lfs = require "lfs"
local scratch = require "tests.support.scratch"

local function windows_steps(...)
  local folder = scratch.folder()
  local out = cli.ok { "trace", "record", "--dry-run", "--force", cwd = folder, ... }
  assert.is_nil(lfs.attributes(folder .. "/traces"))
  return out
end

local function refusal(...)
  return cli.refusal { "trace", "record", "--dry-run", "--force", ... }
end

describe("the plan of a recording on Windows", function()
  local WALKS = " -stackwalk Profile+CSwitch+ReadyThread"
  for preset, expected in pairs {
    dpc = "PROC_THREAD+LOADER+DPC+INTERRUPT",
    game = "PROC_THREAD+LOADER+DPC+INTERRUPT+CSWITCH+DISPATCHER+PROFILE+HARD_FAULTS+DISK_IO"
      .. "+DISK_IO_INIT+FILENAME"
      .. WALKS,
    latency = "PROC_THREAD+LOADER+DPC+INTERRUPT+CSWITCH+DISPATCHER+PROFILE" .. WALKS,
    cpu = "PROC_THREAD+LOADER+PROFILE+CSWITCH+DISPATCHER" .. WALKS,
    disk = "PROC_THREAD+LOADER+DISK_IO+DISK_IO_INIT+FILE_IO+FILE_IO_INIT+FILENAME+HARD_FAULTS"
      .. " -stackwalk DiskReadInit+DiskWriteInit",
    power = "PROC_THREAD+LOADER+POWER+IDLE_STATES+PROFILE+CLOCKINT",
    full = "Diag" .. WALKS,
  } do
    it("has the flags of the preset " .. preset, function()
      local steps = windows_steps("--preset", preset)
      assert.equal(expected, steps:match "xperf %-on (.-) %-f ")
      assert.equal(preset == "game", steps:find "benchlab%-graphics" ~= nil)
    end)
  end

  it("takes flags in any case, and drops the preset's walks that they leave empty", function()
    local steps = windows_steps("--preset=game", "--flags=profile+dpc+DPC", "--no-graphics")
    assert.equal(
      "PROC_THREAD+LOADER+PROFILE+DPC -stackwalk Profile",
      steps:match "xperf %-on (.-) %-f "
    )
    assert.not_matches("graphics", steps)
    assert.not_matches("stackwalk", windows_steps("--preset=cpu", "--no-stacks"))
    assert.matches("DxgKrnl", windows_steps "--graphics")
  end)

  it("takes the stack walks of handles and of hardware counters", function()
    assert.matches(
      "%-stackwalk HandleCreate%+PmcInterrupt ",
      windows_steps("--flags=OB_HANDLE+PMC_PROFILE", "--stackwalk=handlecreate+pmcinterrupt")
    )
  end)

  it("refuses unknown flags and walks, and a walk without its flag", function()
    assert.matches(
      "%-%-flags: unknown kernel flag 'CSWICH' %(did you mean 'CSWITCH'",
      refusal "--flags=CSWICH"
    )
    assert.matches(
      "unknown stack walk 'Profil' %(did you mean 'Profile'",
      refusal "--stackwalk=Profil"
    )
    assert.matches("Profile needs the kernel flag PROFILE", refusal "--stackwalk=profile")
    assert.matches("names no kernel flag", refusal "--flags=+")
  end)

  it("refuses a session that could leave its folder, or that exists", function()
    for _, name in ipairs { "..", "../x", "a\\b", "c:x", "NUL", "x.", "" } do
      assert.matches("must be a plain folder name", refusal("--session=" .. name))
    end
    local folder = scratch.folder { ["old/trace.etl"] = "" }
    assert.matches("old is there already", refusal("--session=old", "--out-dir", folder))
  end)

  it("is named by the date and time in UTC", function()
    local before = os.date "!%Y-%m-%d_%H"
    local hour =
      windows_steps():match "Create the folder .-traces.(%d+%-%d+%-%d+_%d+)%-%d%d%-%d%d\n"
    assert(hour == before or hour == os.date "!%Y-%m-%d_%H", hour)
  end)
end)

describe("presets", function()
  local OWN = 'return { about = "mine", windows = { flags = "timer" } }'

  it("are the user's own by path or by name, and are listed", function()
    assert.matches("LOADER%+TIMER ", windows_steps("--preset", scratch.file("own.lua", OWN)))
    local env = { XDG_CONFIG_HOME = scratch.folder { ["benchlab/presets/own.lua"] = OWN } }
    local out = cli.ok { "trace", "presets", env = env }
    assert.matches("\nown  mine\n +Windows +flags PROC_THREAD%+LOADER%+TIMER\n", out)
    assert.matches("stack walks DiskReadInit%+DiskWriteInit", out)
  end)

  it("say what is wrong with them, and where", function()
    for source, words in pairs {
      ["local x = 1"] = "own.lua: a preset must return a table",
      ["return { window = {} }"] = "own.lua: unknown field 'window' %(did you mean 'windows'",
      ["return { windows = { flag = 'DPC' } }"] = "own.lua: windows: unknown field 'flag'",
      ["return { windows = { flags = 'DCP' } }"] = "own.lua: unknown kernel flag 'DCP'",
      ["return { sections = { 'dcp' } }"] = "unknown section 'dcp'",
    } do
      assert.matches(words, refusal("--preset", scratch.file("own.lua", source)))
    end
    assert.matches("unknown preset 'gane' %(did you mean 'game'", refusal "--preset=gane")
  end)
end)
