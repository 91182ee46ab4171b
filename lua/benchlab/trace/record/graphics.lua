-- The session that records presents and GPU work on Windows. It is started through the API, because
-- xperf cannot filter by event id, and the graphics kernel unfiltered writes some 50 MB a second.

local PROVIDERS = require "benchlab.trace.record.providers"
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

---@param provider Provider
---@return integer[] ids of its events, rising
local function ids_of(provider)
  local ids = {}
  for _, id in pairs(provider.events) do
    ids[#ids + 1] = id
  end
  table.sort(ids)
  return ids
end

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
    lines[i + 1] = ("%s: %s"):format(provider.name, table.concat(ids_of(provider), " "))
  end
  local enable = {
    says = table.concat(lines, "\n"),
    run = function()
      for _, p in ipairs(PROVIDERS) do
        local guid, ids = pack_guid(p.guid), ids_of(p)
        local status = calls():enable(handle, guid, p.level, p.keywords, ids, p.captures_state)
        check(status, "enable " .. p.name)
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
