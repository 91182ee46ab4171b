-- Paths, folders, and reading files as people save them.

local system = require "benchlab.core.os"
local text = require "benchlab.core.text"
local lfs = require "lfs"

local files = {}

local PIECE, LARGEST = 1 << 20, 1 << 30
local TOO_LARGE = "%s is over 1 GiB, the limit for anything but a trace: is it the right file?"

---@param size integer
---@param name string for messages
---@return boolean? ok whether anything but a trace can be that large
---@return string? message
function files.check_size(size, name)
  if size > LARGEST then return nil, TOO_LARGE:format(name) end
  return true
end

---A pipe or a device tells no size, and may have no end.
---@param file file*
---@param name string for messages
---@return string? bytes
---@return string? message
function files.read_all(file, name)
  local pieces, size = {}, 4096
  for _ = 0, LARGEST // PIECE do
    local piece, reason = file:read(size)
    if reason then return nil, ("cannot read %s: %s"):format(name, reason) end
    pieces[#pieces + 1] = piece
    if not piece or #piece < size then return table.concat(pieces) end
    size = PIECE
  end
  return nil, TOO_LARGE:format(name)
end

---@param path string
---@return string? bytes
---@return string? message
function files.read(path)
  local file <close>, message = io.open(path, "rb")
  if not file then return nil, "cannot read " .. message end
  if (lfs.attributes(path, "size") or 0) > LARGEST then return nil, TOO_LARGE:format(path) end
  return files.read_all(file, path)
end

---Text is UTF-8 unless a byte-order mark says UTF-16. Bytes that are not valid stay as they are.
---@param bytes string
---@return string text with "\n" line ends
function files.decode(bytes)
  return text.with_line_feeds(text.decode(bytes))
end

files.NOT_UTF8 = "this is not UTF-8, so some letters cannot be shown: save the file as UTF-8"

---Unmarked UTF-16 and UTF-32 are not decoded, so nothing in them is recognised.
---@param source string decoded text that was not understood
---@return string hint to end the message with, or ""
function files.encoding_hint(source)
  return source:find("\0", 1, true) and " (it has NUL bytes: if it is text, save it as UTF-8)" or ""
end

local LINES_PIECE = 1 << 17
local UTF16_LINE_FEEDS = { ["\xFE\xFF"] = "\0\n", ["\xFF\xFE"] = "\n\0" }

---Reads a file too long to hold, as `files.decode` would give it. The function raises if reading
---fails.
---@param file file*
---@param name string for messages
---@param warnings string[] is added to
---@return fun(): string? read gives some whole lines at each call, and nil at the end
function files.text_pieces(file, name, warnings)
  local start, is_valid = nil, true
  ---@param amount integer|"L"
  ---@return string?
  local function read(amount)
    local bytes, reason = file:read(amount)
    if reason then error(("cannot read %s: %s"):format(name, reason), 0) end
    return bytes
  end
  return function()
    local bytes = read(LINES_PIECE)
    if not bytes then return nil end
    -- Each piece of UTF-16 needs the byte-order mark that the file starts with.
    local parts = { UTF16_LINE_FEEDS[start] and start or "", bytes }
    start = start or bytes:sub(1, 2)
    local line_feed = UTF16_LINE_FEEDS[start] or "\n"
    while bytes and bytes:sub(-#line_feed) ~= line_feed do
      bytes = read "L"
      if bytes and #bytes % #line_feed ~= 0 then bytes = bytes .. (read(1) or "") end
      parts[#parts + 1] = bytes
    end
    local piece = files.decode(table.concat(parts))
    if is_valid and not utf8.len(piece) then
      is_valid, warnings[#warnings + 1] = false, ("%s: %s"):format(name, files.NOT_UTF8)
    end
    return piece
  end
end

---@param path string
---@return string? text as `files.decode` gives it
---@return string? message
function files.read_text(path)
  local bytes, message = files.read(path)
  return bytes and files.decode(bytes), message
end

---Compiles Lua source, never bytecode. Errors name `path` and the line.
---@param source string
---@param path string
---@param environment table?
---@return function? chunk
---@return string? message
function files.compile(source, path, environment)
  source = text.decode(source):gsub("^#", "--")
  if source:find("\0", 1, true) or source:find "^\27" then
    return nil, path .. " is not a Lua script" .. files.encoding_hint(source)
  end
  return load(source, "@" .. path, "t", environment or _G)
end

---@param path string
---@param environment table?
---@return function? chunk
---@return string? message
function files.load(path, environment)
  local source, message = files.read(path)
  if not source then return nil, message end
  return files.compile(source, path, environment)
end

---@param path string
---@return string folder "." when the path names none
---@return string name
function files.split(path)
  local separators = system.platform == "windows" and "/\\" or "/"
  local folder, name = path:match("^(.*)[" .. separators .. "](.-)$")
  -- Without its separator, "C:" would be that drive's current folder.
  local is_root = folder == "" or system.platform == "windows" and folder and folder:find "^%a:$"
  return is_root and folder .. "/" or folder or ".", name or path
end

---@param path string
---@return string path in one spelling, for comparing: absolute, with links followed, and with "/"
function files.canonical(path)
  path = system.resolve(path) or path
  return system.platform == "windows" and path:gsub("\\", "/") or path
end

---@param path string
---@return boolean
function files.is_absolute(path)
  if system.platform ~= "windows" then return path:find "^/" ~= nil end
  return path:find "^[/\\]" ~= nil or path:find "^%a:[/\\]" ~= nil
end

---@param path string
---@return boolean is_device whether it is a name that the system keeps for a stream
function files.is_device(path)
  if system.platform ~= "windows" then
    return path == "/dev/null" or path:find "^/dev/std" ~= nil
  end
  return path:upper() == "NUL" or path:upper() == "CON" or path:find "^\\\\%.\\" ~= nil
end

local DEVICES =
  { CON = true, PRN = true, AUX = true, NUL = true, ["CONIN$"] = true, ["CONOUT$"] = true }

---Whether a name can only mean a file inside a folder. Windows' rules are kept on every system.
---@param name string
---@return boolean
function files.is_plain_name(name)
  local stem = name:upper():match "^[^. ]*"
  local is_device = DEVICES[stem] or stem:find "^COM%d$" or stem:find "^LPT%d$"
  return #name < 200 and name:find '^[^%c/\\:*?"<>|]*[^%c/\\:*?"<>|. ]$' ~= nil and not is_device
end

---Creates a folder and those above it.
---@param path string
---@return boolean? ok
---@return string? message
function files.make_folder(path)
  if lfs.attributes(path, "mode") == "directory" then return true end
  local parent = files.split(path)
  if parent ~= path then files.make_folder(parent) end
  local made, reason = lfs.mkdir(path)
  if made or lfs.attributes(path, "mode") == "directory" then return true end
  return nil, ("cannot create the folder %s: %s"):format(path, reason)
end

---Removes a file, or a folder with all that it holds. Links are removed, never followed.
---@param path string
function files.remove(path)
  if lfs.symlinkattributes(path, "mode") == "directory" then
    for name in lfs.dir(path) do
      if name ~= "." and name ~= ".." then files.remove(path .. "/" .. name) end
    end
    lfs.rmdir(path)
  else
    os.remove(path)
  end
end

---@param windows string
---@param xdg string
---@param in_home string
---@return string?
local function user_folder(windows, xdg, in_home)
  local root = os.getenv(system.platform == "windows" and windows or xdg)
  if root and root ~= "" then return root .. "/benchlab" end
  local home = os.getenv "HOME"
  return home and home ~= "" and ("%s/%s/benchlab"):format(home, in_home) or nil
end

---@return string? path which need not exist
function files.config_folder()
  return user_folder("APPDATA", "XDG_CONFIG_HOME", ".config")
end

---@return string? path which need not exist
function files.cache_folder()
  return user_folder("LOCALAPPDATA", "XDG_CACHE_HOME", ".cache")
end

return files
