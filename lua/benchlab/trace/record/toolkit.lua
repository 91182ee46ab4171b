-- The Windows Performance Toolkit: xperf, which records and merges, and WPA, which views.

local failure = require "benchlab.system.failure"
local folder = require "benchlab.trace.record.folder"
local lfs = require "lfs"
local process = require "benchlab.system.process"
local search_path = require "benchlab.system.search_path"
local system = require "benchlab.core.os"
local terminal = require "benchlab.system.terminal"

local toolkit = {}

toolkit.KERNEL_LOGGER = "NT Kernel Logger"

---For commands that only control a session. A merge takes as long as it needs.
local TIME_LIMIT = 120e9

---@return string[]
local function folders()
  local all, chosen = search_path(), os.getenv "BENCHLAB_WPT"
  if chosen and chosen ~= "" then table.insert(all, 1, chosen) end
  for _, variable in ipairs { "ProgramFiles(x86)", "ProgramFiles" } do
    for _, kit in ipairs(os.getenv(variable) and { 10, 11 } or {}) do
      all[#all + 1] = ([[%s\Windows Kits\%d\Windows Performance Toolkit]]):format(
        os.getenv(variable),
        kit
      )
    end
  end
  return all
end

---@param name "xperf"|"wpa"
---@return string? path
---@return string? message
function toolkit.find(name)
  for _, place in ipairs(folders()) do
    local path = folder.join(place, name .. ".exe")
    if lfs.attributes(path, "mode") == "file" then return path end
  end
  if system.platform ~= "windows" then return nil, name .. ".exe runs only on Windows" end
  return nil,
    name
      .. ".exe was not found: install the Windows Performance Toolkit (a part of the Windows ADK),"
      .. " or set BENCHLAB_WPT to its folder"
end

---@param name string
---@param arguments string[]
---@return string line as one would type it on Windows
function toolkit.command_line(name, arguments)
  local words = { name, table.unpack(arguments) }
  for i, word in ipairs(words) do
    words[i] = word:find "[%s&()^;,]" and '"' .. word .. '"' or word
  end
  return table.concat(words, " ")
end

---Runs xperf out of reach of Ctrl-C, since half of a command could leave a session running.
---@param arguments string[]
---@param time_limit number?
---@return boolean succeeded
---@return string said its output, or else how it ended
local function xperf(arguments, time_limit)
  local program = { failure.check(toolkit.find "xperf"), table.unpack(arguments) }
  program.own_group, program.timeout_ns = true, time_limit
  local outcome = failure.check(process.run(program))
  local said = require("benchlab.system.files").decode(outcome.out .. "\n" .. outcome.err)
  return outcome.status == 0, said:match "^%s*(.*%S)" or ("xperf " .. process.describe(outcome))
end

---@param said string
---@return string
local function one_line(said)
  return (said:gsub("%s+", " "))
end

---@return table<string, boolean> names of the sessions that are running
function toolkit.loggers()
  local names = {}
  for name in select(2, xperf({ "-loggers" }, TIME_LIMIT)):gmatch "Logger Name%s*:%s*([^\n]*%S)" do
    names[name] = true
  end
  return names
end

---@return boolean was_running
function toolkit.stop_kernel()
  local stopped, said = xperf({ "-stop" }, TIME_LIMIT)
  if said:lower():find "0x1069" then return false end
  if not stopped and toolkit.loggers()[toolkit.KERNEL_LOGGER] then
    failure.raise("the kernel logger did not stop (%s): run 'xperf -stop'", one_line(said))
  end
  return true
end

toolkit.TAKEN = "another tool is using the kernel logger, and Windows has only one: close that tool"
  .. " (WPR, Process Monitor, LatencyMon...), or stop its trace with --force"

---@param arguments string[] from "-on"
---@param path string the file that they name, in a folder of our own
function toolkit.start_kernel(arguments, path)
  local started, said = xperf(arguments, TIME_LIMIT)
  if started then return end
  if said:lower():find "0x0*b7%f[%X]" then failure.raise(toolkit.TAKEN) end
  -- Only its file shows that a session which xperf left behind is ours to stop.
  if lfs.attributes(path, "mode") then toolkit.stop_kernel() end
  failure.raise("xperf could not start the kernel logger: %s", one_line(said))
end

---Runs a command that merges, and judges it by its output, since xperf fails over lost events too.
---@param arguments string[] the last is the output
---@return boolean is_whole so sure that its parts can go
function toolkit.merge(arguments)
  local path = arguments[#arguments]
  terminal.progress("Merging into " .. path)
  local succeeded, said = xperf(arguments)
  local merged, problem = require("benchlab.trace").read(path, { tables = {} })
  if not merged then
    os.remove(path)
    failure.raise("xperf could not merge: %s", succeeded and problem or one_line(said))
  end
  if not succeeded then terminal.warn("xperf: " .. one_line(said)) end
  return succeeded and merged ~= nil and not merged.info.cut_off
end

---Starts WPA, which outlives this program.
---@param trace string
---@param symbol_path string? for _NT_SYMBOL_PATH
function toolkit.view(trace, symbol_path)
  local wpa = failure.check(toolkit.find "wpa")
  failure
    .check(process.start {
      wpa,
      "-i",
      trace,
      env = symbol_path and { _NT_SYMBOL_PATH = symbol_path } or nil,
      stdin = false,
      stdout = false,
      stderr = false,
    })
    :release()
end

return toolkit
