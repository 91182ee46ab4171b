-- XPRESS and LZNT1. The first two bytes are the size to expand to, and its last bit the method.

local compress = require "tests.support.compress"
local natives = require "tests.fuzz.natives"

local METHODS = { [0] = "xpress", "lznt1" }

return {
  seeds = function()
    local seeds = {}
    for _, text in ipairs { "abcabcabcabd", ("x"):rep(300) .. "yz", ("0123456789"):rep(900) } do
      for bit = 0, 1 do
        seeds[#seeds + 1] = ("<I2"):pack(#text + bit) .. compress[METHODS[bit]](text)
      end
    end
    return seeds
  end,

  try = function(bytes)
    if #bytes < 2 then return end
    local size = ("<I2"):unpack(bytes)
    local whole = natives.decompress(METHODS[size & 1], bytes:sub(3), size)
    assert(#whole <= size, "it made more than was asked for")
    if size > 64 then return end
    local packed = compress[METHODS[size & 1]](whole)
    assert(natives.decompress(METHODS[size & 1], packed, #whole) == whole, "no round trip")
  end,
}
