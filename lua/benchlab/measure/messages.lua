-- What benchlab and its workers say to each other: Lua values as Lua source, which keeps every
-- integer, float and byte as it is.

local messages = {}

---A turn and its answer are packed numbers after this byte, so that they leave next to no garbage
---in the heap of the code that is being measured.
messages.TURN = "\0"
messages.TURN_REQUEST, messages.TURN_REPLY = "xj", "xnn"

---Words for the progress line follow this byte. The reply is still to come.
messages.PROGRESS = "\1"

---@param value any made of tables, strings, numbers and booleans
---@return string
function messages.encode(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local items = {}
  for key, item in pairs(value) do
    items[#items + 1] = ("[%q]=%s"):format(key, messages.encode(item))
  end
  return "{" .. table.concat(items, ",") .. "}"
end

---@param message string
---@return any
function messages.decode(message)
  return assert(load("return " .. message, "=message", "t", {}))()
end

return messages
