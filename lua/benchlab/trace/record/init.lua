-- Recording: what is the same on every system. Each system has a recorder, in a module of its name.

local core = require "benchlab.core.recorder"
local folder = require "benchlab.trace.record.folder"
local system = require "benchlab.core.os"
local units = require "benchlab.format.units"

local record = {}

---What the user asked `trace record` for.
---@class Request
---@field preset Preset
---@field folder string absolute, and not there yet
---@field delay number? seconds
---@field timed number? seconds
---@field process string? the report's focus
---@field graphics boolean
---@field stacks boolean
---@field command string[] a program to launch and record, or nothing
---@field args table all the options, for those that only one system has

---One line of `trace check`.
---@class Finding
---@field subject string
---@field says string what was found, and what to do about it
---@field state "ok"|"note"|"problem" a problem prevents recording

---@class Recorder
---@field title string the system's name
---@field plan fun(request: Request): Step[] checks the request, on any system, and changes nothing
---@field describe fun(preset: Preset): string[] lines for `trace presets`
---@field check fun(): Finding[]
---@field stop fun() ends what an earlier recording left running, and says so

---@param platform string? this one when nil
---@return Recorder
function record.recorder(platform)
  return (require("benchlab.trace.record." .. (platform or system.platform)))
end

local ENOUGH_SPACE = 4 << 30

---@param path string a folder, which need not exist
---@return Finding
function record.disk_finding(path)
  local absolute, existing = folder.absolute(path)
  local free = core.free_bytes(existing)
  local says = free and ("%s free for %s"):format(units.bytes(free), absolute)
    or "cannot tell how much is free for " .. absolute
  local is_short = free and free < ENOUGH_SPACE
  return {
    subject = "disk",
    says = says .. (is_short and "; a minute of a game can take 1.5 GB (see --out-dir)" or ""),
    state = free and not is_short and "ok" or "note",
  }
end

return record
