-- The PresentMon program: finding it, and speaking to its versions 1 and 2.

local files = require "benchlab.system.files"
local lfs = require "lfs"
local process = require "benchlab.system.process"
local search_path = require "benchlab.system.search_path"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"

local presentmon = {}

local TIME_LIMIT = 600e9

---The console program has its version in its name. A plain PresentMon.exe can be Intel's graphical
---program, so on Windows it is used only when the user names it.
---@param name string in lower case
---@return boolean
local function is_console_program(name)
  local extension = name:match "%.(%a[^.-]*)$" or "exe"
  return name:find "^presentmon%d*%-%d[%w.-]*$" ~= nil and extension == "exe"
    or name == "presentmon"
end

---@param name string in lower case
---@return string key that sorts by version, 1.10 after 1.9, and then puts x64 after the rest
local function rank(name)
  local version = (name:match "%-([%d.]*%d)" or ""):gsub("%d+", function(digits)
    return ("0"):rep(9 - #digits) .. digits
  end)
  return ("%-40s%d%s"):format(version, name:find "x64" and 1 or 0, name)
end

---@param folder string
---@return string? path
local function newest_in(folder)
  local best
  local listed, names, state = pcall(lfs.dir, folder)
  for name in listed and names or next, listed and state or {} do
    if name:find "^[Pp]resent[Mm]on" and is_console_program(name:lower()) then
      best = best and rank(best:lower()) > rank(name:lower()) and best or name
    end
  end
  return best and folder .. "/" .. best
end

---@return string? path from PRESENTMON, else the newest in the first folder of PATH that has any
function presentmon.find()
  local found = os.getenv "PRESENTMON"
  if found == "" then found = nil end
  for _, folder in ipairs(search_path()) do
    found = found or newest_in(folder)
  end
  return found
end

---The option takes a path, but a program's bare name would be looked for only in PATH.
---@param given string as --presentmon has it
---@return string program
function presentmon.named(given)
  local is_here = not given:find "[/\\:]" and lfs.attributes(given, "mode") == "file"
  return is_here and "./" .. given or given
end

---@param program string
---@return boolean
local function is_version_1(program)
  local major = select(2, files.split(program)):match "%-v?(%d+)%.%d"
  if major then return tonumber(major) < 2 end
  local usage = process.run { program, "-help", timeout_ns = 10e9 }
  return usage ~= nil and (usage.out .. usage.err):find("no_top", 1, true) ~= nil
end

---Version 1 has one dash, and other names for these.
local OLD_NAMES = {
  ["--no_console_stats"] = "-no_top",
  ["--terminate_existing_session"] = "-terminate_existing",
}

---@param program string
---@param arguments string[] as version 2 spells them
---@return Program
function presentmon.command(program, arguments)
  local command, is_old = { program }, is_version_1(program)
  for i, word in ipairs(arguments) do
    command[i + 1] = is_old and (OLD_NAMES[word] or word:gsub("^%-%-", "-")) or word
  end
  return command
end

---@param trace string
---@param csv string
---@return string[]
function presentmon.arguments_over(trace, csv)
  return { "--etl_file", system.resolve(trace) or trace, "--output_file", csv, "--no_console_stats" }
end

---It writes no log for a trace without frames.
---@param program string
---@param trace string
---@param csv string
---@return string? output
---@return string? message
function presentmon.run_over(program, trace, csv)
  local command = presentmon.command(program, presentmon.arguments_over(trace, csv))
  command.timeout_ns = TIME_LIMIT
  terminal.progress("Running " .. program)
  local out, message = process.output(command)
  terminal.progress(nil)
  return out, message
end

return presentmon
