-- How many samples the U test needs before it can say anything.

local u_test = {}

---@param a integer samples on one side
---@param b integer and on the other
---@return number p when every one of either side lies below every one of the other
function u_test.least_p(a, b)
  local p, most = 2, math.max(a, b)
  for i = 1, a + b - most do
    p = p * i / (most + i)
  end
  return p
end

---@param alpha number
---@return integer samples a side
function u_test.samples_needed(alpha)
  local n = 1
  while u_test.least_p(n, n) >= alpha do
    n = n + 1
  end
  return n
end

return u_test
