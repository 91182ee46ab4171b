-- The system's shell: /bin/sh, or cmd.exe on Windows.

local failure = require "benchlab.failure"
local system = require "benchlab.core.os"

---@class Shell
---@field words fun(): string[] that come before a line, to have it run
---@field quote fun(word: string, before: string?, after: string?): string word spelt so that a
---program gets it as it is, when it stands between those two parts of a line

---@param line string
---@param escape string the character that makes the next one plain
---@param quotes table<string, boolean> whether the escape works inside each kind of quote
---@return string quote the one that is open at the end of the line, or ""
local function open_quote(line, escape, quotes)
  local open, escaped = "", false
  for character in line:gmatch "." do
    if escaped or (character == escape and (open == "" or quotes[open])) then
      escaped = not escaped
    elseif character == open then
      open = ""
    elseif open == "" and quotes[character] ~= nil then
      open = character
    end
  end
  return open
end

---@type Shell
local posix = {
  words = function()
    return { "/bin/sh", "-c" }
  end,

  quote = function(word, before)
    local open = open_quote(before or "", "\\", { ['"'] = true, ["'"] = false })
    if not word:find "^[%w_./:,+%%@-]+$" then word = "'" .. word:gsub("'", [['\'']]) .. "'" end
    return open .. word .. open
  end,
}

---Inside quotes cmd.exe knows no escape, and still expands %NAME%. So these two leave the quotes.
local CMD_ESCAPES = { ['"'] = '\\^"', ["%"] = "^%" }

---A word passes cmd.exe, and then the program's C runtime, for which backslashes are special before
---a quote.
---@type Shell
local cmd = {
  words = function()
    return { os.getenv "ComSpec" or "cmd.exe", "/d", "/s", "/c" }
  end,

  quote = function(word, before, after)
    if word:find "[\r\n]" then
      failure.raise "cmd.exe cannot pass on a line break; use bl.command, which needs no shell"
    end
    local is_inside = open_quote(before or "", "^", { ['"'] = false }) ~= ""
    if not is_inside and word:find "^[%w_./\\:+@-]+$" then return word end
    local inner = word:gsub('(\\*)(["%%]+)', function(slashes, specials)
      return ('%s"%s"'):format(slashes:rep(2), (specials:gsub(".", CMD_ESCAPES)))
    end)
    if not is_inside or (after or ""):find '^"' then inner = inner:gsub("\\+$", "%0%0") end
    return is_inside and inner or '"' .. inner .. '"'
  end,
}

return system.platform == "windows" and cmd or posix
