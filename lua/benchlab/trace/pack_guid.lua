-- A GUID as Windows lays it out, in memory and in files.

---@param guid string such as "802ec45a-1e99-4b83-9920-87c98277ba9d"
---@return string bytes whose first three groups are little-endian
return function(guid)
  local groups = {}
  for digits in guid:gmatch "%x+" do
    groups[#groups + 1] = tonumber(digits, 16)
  end
  return ("<I4I2I2>I2I6"):pack(table.unpack(groups))
end
