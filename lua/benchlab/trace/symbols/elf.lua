-- Names for a Linux trace: from ELF files on this machine, and from the kernel's symbols. A file
-- is used only when it is the one that was recorded.

local capture = require "benchlab.trace.input.capture"
local core = require "benchlab.core.symbols"
local files = require "benchlab.system.files"
local lfs = require "lfs"
local system = require "benchlab.core.os"

local source = {}

local RUNNING_KERNEL = "/proc/kallsyms"

---@param path string?
---@return string? path if it is a file: a trace can name a device, which must not be opened
local function file_at(path)
  return path and lfs.attributes(path, "mode") == "file" and path or nil
end

---@param trace Trace
---@param module table
---@return Symbols?
---@return string? message
local function of_kernel(trace, module)
  local path = capture.beside(trace.paths[1], capture.KERNEL_SYMBOLS)
    or trace.info.is_running_kernel and RUNNING_KERNEL
  local base =
    trace.core:table("modules"):where("name == $name and base < 0", module):value "first(base)"
  if not path or not base then return nil end
  if module.name == "[kernel]" then return core.read_kallsyms(path) end

  local name = module.name:match "^%[?([^.%]]*)":gsub("-", "_")
  -- A driver is loaded somewhere else each time.
  local is_in_place = path ~= RUNNING_KERNEL
    or ("\n" .. (files.read "/proc/modules" or "")):find(
      ("\n%s [^\n]* 0x%x"):format(name:gsub("%p", "%%%0"), base)
    )
  return is_in_place and core.read_kallsyms(path, name, base) or nil
end

---@param module table
---@param folders string[]
---@return Symbols?
---@return string? message
local function by_build_id(module, folders)
  local by_id = (".build-id/%s/%s"):format(module.build_id:sub(1, 2), module.build_id:sub(3))
  local debug_path = file_at("/usr/lib/debug/" .. by_id .. ".debug")
  local paths = { module.path, ("%s/.debug/%s/elf"):format(os.getenv "HOME" or "", by_id) }
  for _, folder in ipairs(folders) do
    paths[#paths + 1] = folder .. "/" .. module.name
    debug_path = file_at(("%s/%s.debug"):format(folder, module.name))
      or file_at(("%s/%s.debug"):format(folder, by_id))
      or debug_path
  end
  local first_problem
  for _, path in ipairs(paths) do
    if path:find "/" and file_at(path) then
      local found, problem = core.read_executable(path, module.build_id, debug_path)
      if found then return found end
      first_problem = first_problem or problem
    end
  end
  return nil, first_problem
end

---For a file whose build id was not recorded. Wine's DLLs are such, and are no ELF files.
---@param trace Trace
---@param module table
---@return Symbols?
local function by_inode(trace, module)
  local file = file_at(module.path) and lfs.attributes(module.path)
  local is_same = file
    and module.build_id == "inode " .. file.ino
    and file.change <= lfs.attributes(trace.paths[1], "modification")
  return is_same and core.read_executable(module.path) or nil
end

---@param trace Trace
---@param folders string[] from --symbol-path
---@return SymbolFinder
function source.open(trace, folders)
  return function(module)
    if not module.build_id then return of_kernel(trace, module) end
    if system.platform ~= "linux" or not module.path then return nil end
    if module.build_id:find "^inode" then return by_inode(trace, module) end
    return by_build_id(module, folders)
  end
end

return source
