-- What benchlab and its workers say to each other: Lua values as Lua source, which keeps every
-- integer, float and byte as it is.

local messages = {}

---A turn and its answer are packed numbers after this byte, so that they leave next to no garbage
---in the heap of the code that is being measured.
messages.TURN = "\0"
messages.TURN_REQUEST, messages.TURN_REPLY = "xj", "xjjjjjjjjn"

---One batch of a prepared case. Times are nanoseconds for the whole batch, and what the system does
---not tell is -1.
---@class Sample
---@field n integer operations
---@field time integer without what was suspended or spent in `reset`
---@field elapsed integer with it
---@field suspensions integer
---@field cpu integer of the thread that ran it
---@field helpers integer CPU time of other threads and processes that worked for it
---@field delay integer for which it was ready to run and had no CPU
---@field waits integer times that it went to sleep
---@field preemptions integer
---@field counted number the total of the counter that is compared, if one is

---@param reply string
---@param n integer
---@return Sample
function messages.sample(reply, n)
  local s = { n = n }
  s.time, s.elapsed, s.suspensions, s.cpu, s.helpers, s.delay, s.waits, s.preemptions, s.counted =
    messages.TURN_REPLY:unpack(reply)
  return s
end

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
