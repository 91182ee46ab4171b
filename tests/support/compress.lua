-- Plain greedy compressors for the two formats of .etl buffers, to test their decompressors.

local compress = {}

-- Calls `emit(at, distance, length)` for each item; a literal has no distance.
local function parse(bytes, window, longest_at, emit)
  local latest, at = {}, 1
  while at <= #bytes do
    local key = bytes:sub(at, at + 2)
    local from, length = latest[key], 0
    latest[key] = at
    if from and at - from <= window then
      local longest = math.min(longest_at(at), #bytes - at + 1)
      while length < longest and bytes:byte(from + length) == bytes:byte(at + length) do
        length = length + 1
      end
    end
    emit(at, length >= 3 and at - from or nil, length)
    at = at + (length >= 3 and length or 1)
  end
end

function compress.xpress(bytes)
  local out, flags_at, flags, used, nibble_at = { "" }, 1, 0, 0, nil
  local function add_long_length(extra)
    local nibble = math.min(extra - 7, 15)
    if nibble_at then
      out[nibble_at], nibble_at = string.char(out[nibble_at]:byte() | nibble << 4), nil
    else
      out[#out + 1], nibble_at = string.char(nibble), #out + 1
    end
    if nibble < 15 then return end
    out[#out + 1] = extra - 22 < 255 and string.char(extra - 22)
      or extra < 65536 and string.pack("<BI2", 255, extra)
      or string.pack("<BI2I4", 255, 0, extra)
  end
  parse(bytes, 8192, function()
    return 1 << 30
  end, function(at, distance, length)
    if used == 32 then
      out[flags_at], out[#out + 1] = string.pack("<I4", flags), ""
      flags_at, flags, used = #out, 0, 0
    end
    flags, used = flags | (distance and 1 or 0) << 31 - used, used + 1
    out[#out + 1] = distance and string.pack("<I2", distance - 1 << 3 | math.min(length - 3, 7))
      or bytes:sub(at, at)
    if distance and length - 3 >= 7 then add_long_length(length - 3) end
  end)
  out[flags_at] = string.pack("<I4", flags)
  return table.concat(out)
end

local function length_bits(at)
  local bits = 4
  while at - 2 >= 1 << bits do
    bits = bits + 1
  end
  return 16 - bits
end

local function lznt1_chunk(bytes)
  local out, flags_at, used = {}, 0, 8
  parse(bytes, 4096, function(at)
    return (1 << length_bits(at)) + 2
  end, function(at, distance, length)
    if used == 8 then
      out[#out + 1], flags_at, used = "\0", #out + 1, 0
    end
    out[flags_at], used =
      string.char(out[flags_at]:byte() | (distance and 1 or 0) << used), used + 1
    out[#out + 1] = distance and string.pack("<I2", distance - 1 << length_bits(at) | length - 3)
      or bytes:sub(at, at)
  end)
  local packed = table.concat(out)
  if #packed >= #bytes then return string.pack("<I2", 0x3000 | #bytes - 1) .. bytes end
  return string.pack("<I2", 0xB000 | #packed - 1) .. packed
end

function compress.lznt1(bytes)
  local chunks = {}
  for at = 1, #bytes, 4096 do
    chunks[#chunks + 1] = lznt1_chunk(bytes:sub(at, at + 4095))
  end
  return table.concat(chunks)
end

return compress
