-- Symbol paths, as Windows' debuggers write them: "FOLDER;srv*CACHE*URL;...".

local files = require "benchlab.system.files"
local system = require "benchlab.core.os"

local path = {}

local MICROSOFT = "https://msdl.microsoft.com/download/symbols"

---A folder to look in, or a server and the folder that keeps what comes from it.
---@class SymbolPlace
---@field folder string?
---@field url string?

---@return string?
function path.cache()
  local folder = files.cache_folder()
  return folder and folder .. "/symbols"
end

---@return string? url of the server that is asked last
local function last_server()
  local chosen = os.getenv "BENCHLAB_SYMBOL_SERVER"
  if chosen == "none" or chosen == "" then return nil end
  return chosen or MICROSOFT
end

---@param given string[] as --symbol-path gives them
---@return string entries with ";" between them
local function users_path(given)
  local entries = table.move(given, 1, #given, 1, {})
  entries[#entries + 1] = os.getenv "_NT_SYMBOL_PATH"
  return table.concat(entries, ";")
end

---A path that was copied from Windows can name a drive that this system does not have.
---@param folder string
---@return boolean
local function is_usable(folder)
  return folder ~= "" and (system.platform == "windows" or not folder:find "^%a:\\")
end

---@param given string[]
---@return SymbolPlace[] places in the order to try them
function path.places(given)
  local places, default_cache = {}, path.cache()
  for entry in (users_path(given) .. ";" .. (last_server() or "")):gmatch "[^;]+" do
    local parts = {}
    for part in (entry .. "*"):gmatch '%s*"?(.-)"?%s*%*' do
      parts[#parts + 1] = part
    end
    local kind = #parts > 1 and parts[1]:lower()
    local cache
    for i = kind == "symsrv" and 3 or (kind == "srv" or kind == "cache") and 2 or 1, #parts do
      if parts[i]:lower():find "^https?://" then
        places[#places + 1] = { url = parts[i]:gsub("/+$", ""), folder = cache or default_cache }
      elseif is_usable(parts[i]) then
        places[#places + 1], cache = { folder = parts[i] }, cache or parts[i]
      end
    end
    if kind == "cache" then default_cache = cache or default_cache end
  end
  return places
end

---@param args { symbols: boolean?, symbol_path: string[] }
---@return string? value of _NT_SYMBOL_PATH for WPA; nil leaves it as it is
function path.for_viewer(args)
  if not args.symbols and #args.symbol_path == 0 then return nil end
  local entries, server = users_path(args.symbol_path), last_server()
  if (os.getenv "_NT_SYMBOL_PATH" or "") ~= "" or not server then return entries end
  local cache = (path.cache() or ""):gsub("/", "\\")
  return (("%s;srv*%s*%s"):format(entries, cache, server):gsub("^;+", ""))
end

return path
