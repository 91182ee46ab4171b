-- The paths of files that are opened during a recording. The kernel's events tell only a file's
-- device and inode, and the file may be closed, renamed or deleted before the recording ends.

local helpers = require "benchlab.trace.record.helper"
local lfs = require "lfs"
local list_mounts = require "benchlab.trace.record.mounts"
local system = require "benchlab.core.os"
local tasks = require "benchlab.system.tasks"

---@class FileName
---@field id string what the trace calls the file
---@field path string
---@field from integer on the monotonic clock; before this, the inode may have been another file's

---@class FileNames
---@field package mounts { prefix: string, device: string }[] each prefix ends with a slash
---@field package opens Helper? nil without the privilege to be told of every open
---@field package pid integer?
---@field package polled_at integer
---@field package by_id table<string, FileName[]>
---@field package count integer of those
---@field package older table<string, FileName[]> what `by_id` was when it last filled up
---@field package most integer
local FileNames = {}
FileNames.__index = FileNames

local MOST_NAMES, MOST_REUSES, BETWEEN_LOOKS = 100000, 1000, 250e6

---@param path string?
---@param inode integer?
function FileNames:note(path, inode)
  if not path or not inode then return end
  if self.count >= self.most then
    self.older, self.by_id, self.count = self.by_id, {}, 0
  end
  local device
  for _, mount in ipairs(self.mounts) do
    if path:sub(1, #mount.prefix) == mount.prefix then device = mount.device end
  end
  local id = ("[inode %d on %s]"):format(inode, device)
  local names = self.by_id[id] or self.older[id] or {}
  path = path:gsub(" %(deleted%)$", "")
  local is_new = not names[1] or names[#names].path ~= path
  if is_new then names[#names + 1] = { id = id, path = path, from = self.polled_at } end
  if #names > MOST_REUSES then table.remove(names, 1) end
  self.count = self.count + ((is_new or not self.by_id[id]) and 1 or 0)
  self.by_id[id], self.older[id] = names, nil
end

---@param pid integer
function FileNames:note_open_in(pid)
  for _, descriptor in ipairs(tasks.numbered_in(("/proc/%s/fd"):format(pid))) do
    local link = ("/proc/%s/fd/%s"):format(pid, descriptor)
    local path = lfs.symlinkattributes(link, "target") --[[@as string?]]
    if path and path:find "^/" then
      self:note(path, lfs.attributes(link, "ino") --[[@as integer?]])
    end
  end
end

---@param pid integer
function FileNames:note_open_under(pid)
  for _, each in ipairs(tasks.family(pid)) do
    self:note_open_in(each)
  end
end

---To be called often while the recording runs.
function FileNames:poll()
  local now = system.now()
  if self.opens then
    for inode, path in assert(self.opens:ask "opens"):gmatch "(%d+) ([^\0]*)\0" do
      self:note(path, math.tointeger(inode))
    end
  elseif self.pid and now - self.polled_at >= BETWEEN_LOOKS then
    self:note_open_under(self.pid)
  else
    return
  end
  self.polled_at = now
end

function FileNames:close()
  if self.opens then self.opens:close() end
  self.opens = nil
end

---Only the files that a trace tells of are kept: the other paths are private.
---@param ids string[]
---@return FileName[]
function FileNames:of(ids)
  self:poll()
  for _, pid in ipairs(tasks.of()) do
    self:note_open_in(pid)
  end
  local kept = {}
  for _, id in ipairs(ids) do
    local names = self.by_id[id] or self.older[id] or {}
    table.move(names, 1, #names, #kept + 1, kept)
  end
  return kept
end

---@return FileName[] names that it remembers, with those that the program has open
function FileNames:all()
  local all = {}
  if self.pid then self:note_open_under(self.pid) end
  for _, by_id in ipairs { self.older, self.by_id } do
    for _, names in pairs(by_id) do
      table.move(names, 1, #names, #all + 1, all)
    end
  end
  return all
end

---@param pid integer? the launched program, whose open files an ordinary user can list
---@param most integer? it remembers at least this many of the latest names, and at most twice that
---@return FileNames
return function(pid, most)
  local mounts, on_disks = {}, {}
  for i, mount in ipairs(list_mounts()) do
    mounts[i] = { prefix = mount.folder:gsub("/?$", "/", 1), device = mount.device }
    on_disks[#on_disks + 1] = mount.source:find "^/dev/" and mount.folder or nil
  end
  ---@type Helper?
  local opens = helpers.start()
  if opens and not opens:ask("watch", on_disks) then opens = opens:close() end
  local self = { mounts = mounts, opens = opens, pid = pid, polled_at = system.now(), count = 0 }
  self.by_id, self.older, self.most = {}, {}, most or MOST_NAMES
  return setmetatable(self, FileNames)
end
