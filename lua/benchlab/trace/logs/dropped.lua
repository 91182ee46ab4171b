-- How many of a logged stream's frames were never shown.

local columns = require "benchlab.trace.logs.columns"
local summary = require "benchlab.trace.frames.summary"

---Each is empty, or in older layouts 0, for a frame that was never shown.
local DISPLAY_COLUMNS = { "displayedtime", "msuntildisplayed" }

---A window that presents only this often may well never be shown.
local FEW_FRAMES = 10

---@param cell string?
---@return boolean
local function is_true(cell)
  return cell ~= nil and (cell:find "^1" ~= nil or cell:lower() == "true")
end

---@param cell string?
---@return boolean
local function is_flag(cell)
  return is_true(cell) or cell ~= nil and (cell:find "^0" ~= nil or cell:lower() == "false")
end

---@param stream LogStream
---@param source LogSource
---@return integer? dropped nil when the log does not tell
---@return string? warning
return function(stream, source)
  local c, frames = source.column, stream.frames
  local flag, bindings = "row." .. (c.dropped or ""), { is_true = is_true, is_flag = is_flag }
  if c.dropped and #frames:where(("$is_flag(%s)"):format(flag), bindings) > 0 then
    return #frames:where(("$is_true(%s)"):format(flag), bindings)
  end

  local empty = c.dropped and "dropped"
  for _, key in ipairs(DISPLAY_COLUMNS) do
    if c[key] then
      local shown = #frames:where(("abs(row.%s) > 0"):format(c[key]))
      local is_tracked = shown > 0
        or #frames < FEW_FRAMES and #source.rows:where(c[key] .. " > 0") > 0
      if is_tracked then return #frames - shown end
      empty = key
    end
  end
  if not empty then return nil end
  local message = "no frame of %s was seen on the display (%s has no value throughout), so the "
    .. "number dropped is unknown"
  return nil, message:format(summary.name(stream), columns.name_in(source, empty))
end
