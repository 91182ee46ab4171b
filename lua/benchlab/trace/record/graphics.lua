-- The session that records presents and GPU work on Windows. It is started through the API, because
-- xperf cannot filter by event id, and the graphics kernel unfiltered writes some 50 MB a second.

local etw = require "benchlab.core.etw"
local failure = require "benchlab.system.failure"
local pack_guid = require "benchlab.trace.pack_guid"

local graphics = {}

graphics.SESSION = "benchlab-graphics"

---Where the ETW functions come from. Tests name a stand-in.
graphics.library = "advapi32.dll"

local BUFFER_KIB, FEWEST_BUFFERS, MOST_BUFFERS = 1024, 64, 256
local ALREADY_EXISTS, NOT_RUNNING = 183, 4201

local ADVICE = {
  [5] = "access was denied; run benchlab as an administrator",
  [112] = "the disk is full",
  [161] = "the path is too long, or another session writes to it",
  [1450] = "too many sessions are running; 'logman query -ets' lists them",
}

---@class Provider
---@field name string
---@field guid string
---@field level integer
---@field keywords integer
---@field ids integer[]
---@field captures_state boolean?

local GRAPHICS_KERNEL = "802ec45a-1e99-4b83-9920-87c98277ba9d"

---What benchlab reads, and what PresentMon needs to follow a frame to the screen. The graphics
---kernel's keyword 0x4000000000000000 stays off: on some versions it slows the machine.
---@type Provider[]
-- stylua: ignore
local PROVIDERS = {
  { name = "DXGI", guid = "ca11c036-0102-4a2d-a6ad-f03cfed5d3c9",
    level = 0, keywords = 0x8000000000000002, ids = { 42, 43, 55, 56 } },
  { name = "D3D9", guid = "783aca0a-790e-4d7f-8451-aa850511c6b9",
    level = 0, keywords = 0x8000000000000002, ids = { 1, 2 } },
  { name = "DxgKrnl", guid = GRAPHICS_KERNEL, level = 4, keywords = 0x8000841,
    ids = { 17, 27, 28, 29, 30, 31, 32, 116, 166, 168, 171, 172, 175, 177, 178, 180, 184, 215, 244,
            250, 252, 259, 266, 273, 382, 422, 424, 501 } },
  { name = "Dwm-Core", guid = "9e9bba3c-2e38-40cb-99f4-9e8281425164",
    level = 5, keywords = 0x8000000000000081, ids = { 15, 64, 69, 70, 101, 196 } },
  { name = "Win32k", guid = "8c416c79-d49b-4f01-a467-e56d3aa8234c",
    level = 4, keywords = 0x8000000400001000, ids = { 201, 301 } },
  { name = "Kernel-Process", guid = "22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716",
    level = 4, keywords = 0x8000000000000010, ids = { 1, 2, 15 } },
  { name = "DxgKrnl, for the devices and contexts that exist", guid = GRAPHICS_KERNEL,
    level = 4, keywords = 0x841, ids = { 29, 32 }, captures_state = true },
}

---@return Etw
local function calls()
  return failure.check(etw.open(graphics.library))
end

---@param status integer
---@param what string
local function check(status, what)
  if status == 0 then return end
  local advice = ADVICE[status] or ("see 'net helpmsg %d'"):format(status)
  failure.raise("cannot %s (Windows error %d): %s", what, status, advice)
end

---@param session string
---@return boolean was_running
function graphics.stop_session(session)
  local status = calls():stop(session)
  if status == NOT_RUNNING then return false end
  check(status, "stop the session " .. session)
  return true
end

---@param path string
---@return Step start
---@return Step enable
---@return Step stop
function graphics.steps(path)
  local handle
  local function try_to_start()
    local status
    status, handle = calls():start(graphics.SESSION, path, BUFFER_KIB, FEWEST_BUFFERS, MOST_BUFFERS)
    return status
  end

  local start = {
    says = ("Start the session %s, on the performance counter, writing %s"):format(
      graphics.SESSION,
      path
    ),
    run = function()
      local status = try_to_start()
      if status == ALREADY_EXISTS then
        graphics.stop_session(graphics.SESSION)
        status = try_to_start()
      end
      check(status, "start the graphics session")
    end,
  }

  local lines = { "Enable in it, filtered by event id:" }
  for i, provider in ipairs(PROVIDERS) do
    lines[i + 1] = ("%s: %s"):format(provider.name, table.concat(provider.ids, " "))
  end
  local enable = {
    says = table.concat(lines, "\n"),
    run = function()
      for _, p in ipairs(PROVIDERS) do
        local guid = pack_guid(p.guid)
        check(
          calls():enable(handle, guid, p.level, p.keywords, p.ids, p.captures_state),
          "enable " .. p.name
        )
      end
    end,
  }

  local stop = {
    says = "Stop the session " .. graphics.SESSION,
    ends = start,
    run = function()
      graphics.stop_session(graphics.SESSION)
    end,
  }
  return start, enable, stop
end

return graphics
