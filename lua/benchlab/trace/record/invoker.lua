-- The user behind sudo, pkexec or doas. Their game must not run as root, and their capture must
-- be theirs to delete.

local core = require "benchlab.core.recorder"
local failure = require "benchlab.system.failure"
local lfs = require "lfs"
local process = require "benchlab.system.process"

local invoker = {}

---@class Invoker
---@field uid string
---@field gid string
---@field name string? nil for an id that has no account
---@field home string?

---@return Invoker? user nil unless this is root on another user's behalf
function invoker.find()
  local key = os.getenv "SUDO_UID" or os.getenv "PKEXEC_UID" or os.getenv "DOAS_USER"
  if not key or not core.is_elevated() then return nil end
  local account = process.output { "getent", "passwd", "--", key } or ""
  local name, uid, gid, home = account:match "^([^:]*):[^:]*:(%d+):(%d+):[^:]*:([^:]*)"
  uid = uid or key:match "^%d+$" or failure.raise("cannot tell which user '%s' is", key)
  gid = (os.getenv "SUDO_GID" or ""):match "^%d+$" or gid or uid
  return uid ~= "0" and { uid = uid, gid = gid, name = name, home = home } or nil
end

---@param user Invoker
---@param program Program with an `env`
---@return Program program the same, as that user, with what sudo changed put back
function invoker.impersonate(user, program)
  local env, runtime = assert(program.env), "/run/user/" .. user.uid
  env.HOME, env.USER, env.LOGNAME = user.home or false, user.name or false, user.name or false
  env.SUDO_UID, env.SUDO_GID, env.SUDO_USER, env.SUDO_COMMAND = false, false, false, false
  env.XDG_RUNTIME_DIR = lfs.attributes(runtime, "mode") and runtime or nil
  local groups = user.name and "--init-groups" or "--clear-groups"
  return {
    env = env,
    "setpriv",
    "--reuid=" .. user.uid,
    "--regid=" .. user.gid,
    groups,
    "--",
    table.unpack(program),
  }
end

---@param user Invoker
---@param path string a file, or a folder with all that it holds
function invoker.give(user, path)
  failure.check(process.output { "chown", "-hR", user.uid .. ":" .. user.gid, "--", path })
end

---Whatever root's umask is.
---@param path string
function invoker.make_readable(path)
  failure.check(process.output { "chmod", "-R", "a+rX", "--", path })
end

return invoker
