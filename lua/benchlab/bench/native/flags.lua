-- What the words of a compiler's command say about files.

local files = require "benchlab.system.files"

local flags = {}

---@class FlagFacts
---@field files string[] that the words may name as inputs
---@field folders string[] of -L, and of the shared libraries that are named outright
---@field libraries string[] the names after -l
---@field linker string the program

---Options whose value is the next word, or the rest of their own, and which list of facts it joins.
local VALUED = {
  { "-L", "folders" },
  { "--library-path", "folders" },
  { "-l", "libraries" },
  { "-T", "files" },
  { "--script", "files" },
  { "--version-script", "files" },
  { "-specs", "files" },
  { "--specs", "files" },
  { "--config", "files" },
  { "-fplugin=", "files" },
  { "-fauto-profile=", "files" },
  { "-fprofile-use=", "files" },
  { "-fprofile-instr-use=", "files" },
  { "-fprofile-sample-use=", "files" },
  { "-MF", "outputs" },
  { "-Map", "outputs" },
}

---@param text string of a response file, which has quotes and backslashes as a shell does
---@return string[]
local function split(text)
  local words, word, quote = {}, nil, nil
  for escape, character in (text .. "\n"):gmatch "(\\?)(.)" do
    if escape == "" and character == quote then
      quote = nil
    elseif escape == "" and not quote and character:find "['\"]" then
      word, quote = word or "", character
    elseif escape == "" and not quote and character:find "%s" then
      words[#words + 1], word = word, nil
    else
      word = (word or "") .. character
    end
  end
  return words
end

---@param path string
---@param folder string
---@return string path the same file, if it was relative to the folder
function flags.located(path, folder)
  return files.is_absolute(path) and path or folder .. "/" .. path
end

---@param words string[]
---@param folder string
---@return string[] words with response files opened, and those for the linker unwrapped
local function expand(words, folder)
  local all, opened = {}, {}
  local function add(word)
    if word:find "^%-W[lap]," then
      for part in word:sub(5):gmatch "[^,]+" do
        add(part)
      end
    elseif word:find "^@" and not opened[word] then
      opened[word], all[#all + 1] = true, word:sub(2)
      for _, inner in ipairs(split(files.read(flags.located(word:sub(2), folder)) or "")) do
        add(inner)
      end
    elseif word ~= "-Xlinker" then
      all[#all + 1] = word
    end
  end
  for _, word in ipairs(words) do
    add(word)
  end
  return all
end

---@param word string
---@return boolean
function flags.is_shared_library(word)
  return word:find "^[^-@].*%.so[%d.]*$" ~= nil
end

---@param words string[]
---@param folder string where the command runs
---@return FlagFacts
function flags.read(words, folder)
  ---@type table<string, any>
  local facts = { files = {}, folders = {}, libraries = {}, outputs = {}, linker = "ld" }
  local pending
  for _, word in ipairs(expand(words, folder)) do
    local fact, value = pending or not word:find "^%-" and "files", word
    for _, option in ipairs(fact and {} or VALUED) do
      if word:sub(1, #option[1]) == option[1] then
        fact, value = option[2], word:sub(#option[1] + 1):gsub("^=", "")
      end
    end
    pending = value == "" and fact or nil
    if fact and not pending then
      table.insert(facts[fact], fact == "libraries" and value or flags.located(value, folder))
    end
    if fact == "files" and flags.is_shared_library(value) then
      table.insert(facts.folders, (files.split(flags.located(value, folder))))
    end
    if word:find "^%-fuse%-ld=" then facts.linker = "ld." .. word:match "=(.*)" end
  end
  return facts
end

return flags
