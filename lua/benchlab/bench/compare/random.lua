-- Random numbers from a comparison's seed. Those of `math.random` belong to the suite.

---@param seed integer
---@return fun(): number from 0 up to 1
return function(seed)
  local state = seed
  return function()
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 11) / (1 << 53)
  end
end
