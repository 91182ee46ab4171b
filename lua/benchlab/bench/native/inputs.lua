-- The paths that decide what a build gives: the files that it read, and the places where it would
-- have found others first.

local files = require "benchlab.system.files"
local flags = require "benchlab.bench.native.flags"
local lfs = require "lfs"
local search_path = require "benchlab.system.search_path"
local system = require "benchlab.core.os"

local IS_WINDOWS = system.platform == "windows"

local LIBRARY_NAMES = IS_WINDOWS
    and { "lib%s.dll.a", "%s.dll.a", "lib%s.a", "%s.lib", "lib%s.dll", "%s.dll" }
  or { "lib%s.so", "lib%s.a" }

---@class BuildInputs
---@field paths string[] absolute, each once
---@field private seen table<string, boolean>
---@field private folder string where the compiler runs
local Inputs = {}
Inputs.__index = Inputs

---@param path string
---@return boolean is_installed whether it is where only installing something makes a change
local function is_installed(path)
  local top = path:match "^/usr/local/(%a+)/" or path:match "^/usr/(%a+)/"
  return top == "include" or top == "lib" or top == "bin"
end

---Every worker looks at each path, so the list is kept short: a missing folder stands for all that
---could appear in it, and so does the stamp of an installed one.
---@param path string
function Inputs:add(path)
  path = flags.located(path, self.folder)
  if self.seen[path] then return end
  self.seen[path] = true
  local parent = files.split(path)
  if parent ~= path and not lfs.attributes(path, "mode") then
    if not lfs.attributes(parent, "mode") then return self:add(parent) end
    if is_installed(path) then return self:add(parent .. "/") end
  end
  self.paths[#self.paths + 1] = path
end

---@param name string as a command names it
function Inputs:add_program(name)
  if name:find "[/\\]" then return self:add(name) end
  for _, folder in ipairs(search_path()) do
    local path = folder .. "/" .. (IS_WINDOWS and name:gsub("%.exe$", "") .. ".exe" or name)
    self:add(path)
    if lfs.attributes(path, "mode") then return end
  end
end

---A thin archive holds only the names of its members.
---@param path string
function Inputs:add_linked(path)
  self:add(path)
  local file <close> = lfs.attributes(path, "mode") == "file" and io.open(path, "rb") or nil
  if not file or file:read(8) ~= "!<thin>\n" then return end
  for member in (file:read "a":match "//  +%d+ *`\n(.*)" or ""):gmatch "([^\n]+)/\n" do
    self:add(flags.located(member, (files.split(path))))
  end
end

---@param names string[] as they follow -l
---@param folder string
function Inputs:add_libraries(names, folder)
  for _, name in ipairs(names) do
    for _, form in ipairs(LIBRARY_NAMES) do
      self:add_linked(folder .. "/" .. (name:match "^:(.*)" or form:format(name)))
    end
  end
end

---@param facts FlagFacts
function Inputs:add_named(facts)
  self:add_program "as"
  self:add_program(facts.linker)
  for _, path in ipairs(facts.files) do
    self:add_linked(path)
  end
  for _, folder in ipairs(facts.folders) do
    self:add_libraries(facts.libraries, folder)
  end
  for folder in (os.getenv "LIBRARY_PATH" or ""):gmatch(IS_WINDOWS and "[^;]+" or "[^:]+") do
    self:add_libraries(facts.libraries, flags.located(folder, self.folder))
  end
end

---@param word string of a rule for make
---@return string path
local function unescaped(word)
  return (word:gsub("\\([ #:])", "%1"):gsub("%$%$", "$"))
end

---@param path string
---@param searched string[] the folders of headers, in order
function Inputs:add_header(path, searched)
  path = flags.located(path, self.folder)
  self:add(path)
  for place, folder in ipairs(searched) do
    for earlier = 1, path:sub(1, #folder + 1) == folder .. "/" and place - 1 or 0 do
      self:add(searched[earlier] .. path:sub(#folder + 1))
    end
  end
  local text, beside = files.read(path) or "", files.split(path)
  for name in text:gmatch 'include[ \t(]*"([^"\n]+)"' do
    self:add(flags.located(name, beside))
  end
  for name in text:gmatch '__has_include%s*%(%s*[<"]([^>"\n]+)' do
    for _, folder in ipairs(searched) do
      self:add(folder .. "/" .. name)
    end
  end
end

---@param rules string what `cc -M -v` writes to standard output
---@param log string and to standard error
function Inputs:add_compiled(rules, log)
  log = log:gsub("\r", "")
  local searched = {}
  for folder in (log:match "search starts here:(.-)End of search" or ""):gmatch "\n ([^\n]+)" do
    searched[#searched + 1] = flags.located(folder, self.folder):gsub("/%./", "/"):gsub("/%.?$", "")
  end
  for folder in log:gmatch 'ignoring nonexistent directory "([^\n]+)"' do
    self:add(folder)
  end
  -- The compiler proper, which `cc` only starts.
  local proper = log:match '\n "([^\n"]+)" %-cc1' or log:match '\n "?([^\n"]-cc1[%w.]*)"? '
  if proper then self:add(proper) end
  for word in rules:gsub("\\\r?\n", " "):gsub("\\ ", "\0"):gmatch "%S+" do
    if not word:find ":$" then
      local path = unescaped((word:gsub("%z", " "))):gsub("^%./", "")
      self:add_header(path, searched)
    end
  end
end

---@param rules string what the linker writes for --dependency-file
function Inputs:add_linker_rules(rules)
  for word in rules:gmatch "\n([^\n]+):%f[\r\n]" do
    -- The compiler's own objects are among them, and have gone.
    local path = flags.located(unescaped(word), self.folder)
    if lfs.attributes(path, "mode") then
      self:add_linked(path)
      if path:find "%.a$" then self:add((path:gsub("a$", "so"))) end
    end
  end
end

---@param folder string absolute, where the compiler runs
---@return BuildInputs
return function(folder)
  return setmetatable({ paths = {}, seen = {}, folder = folder }, Inputs)
end
