-- Fetches one file with the system's curl.

local lfs = require "lfs"
local process = require "benchlab.system.process"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"
local units = require "benchlab.format.units"

local download = {}

download.CONNECT_SECONDS = 10

---A transfer is given up when it has all but stopped for this long.
download.STALL_SECONDS = 30

local LONGEST_SECONDS, LARGEST_BYTES = 1800, 8 << 30

---curl's statuses for a server that cannot be reached at all, or has stopped answering.
local UNREACHABLE = { [5] = true, [6] = true, [7] = true, [28] = true, [35] = true, [60] = true }

---@alias Fetched "found"|"missing"|"failed"|"unreachable"|"interrupted"

---@param url string
---@param path string
---@return Program
local function command(url, path)
  -- stylua: ignore
  return {
    "curl", "--silent", "--show-error", "--fail", "--globoff",
    "--location", "--max-redirs", "5", "--proto", "=http,https", "--proto-redir", "=http,https",
    "--connect-timeout", tostring(download.CONNECT_SECONDS),
    "--speed-limit", "1000", "--speed-time", tostring(download.STALL_SECONDS),
    "--max-time", tostring(LONGEST_SECONDS), "--max-filesize", tostring(LARGEST_BYTES),
    "--user-agent", "Microsoft-Symbol-Server/10.0 benchlab",
    "--write-out", "\n%{http_code}", "--output", path, "--url", url,
  }
end

---@param url string
---@param path string what is there after a failure is the caller's to remove
---@param label string
---@return Fetched
---@return string? reason
function download.fetch(url, path, label)
  local log <close> = io.tmpfile()
  if not log then return "failed", "cannot create a temporary file" end
  local program = command(url, path)
  program.stdin, program.stdout, program.stderr, program.own_group = false, log, log, true
  local curl <close>, message = process.start(program)
  if not curl then return "unreachable", message end

  local _unfinished <close> = system.remove_on_signal(path)
  system.catch_interrupt(true, true)
  local ending
  repeat
    local size = units.bytes(lfs.attributes(path, "size") or 0)
    terminal.progress(("Fetching %s: %s (Ctrl-C skips the rest)"):format(label, size))
    ending = curl:wait(0.1e9)
  until ending or system.interrupted()
  system.catch_interrupt(false)
  if not ending then return "interrupted", "interrupted" end
  if ending.status == 0 then return "found" end

  log:seek "set"
  local said = log:read "a"
  if said:find "\n404" or said:find "\n410" then return "missing" end
  return UNREACHABLE[ending.status] and "unreachable" or "failed",
    said:match "curl: [^\r\n]*" or ("curl " .. process.describe(ending))
end

return download
