-- As plain_loop.c, for a stock interpreter and a file that returns a Lua body. It counts CPU time.

local body = dofile(arg[1])

local function loop(seconds)
  local began, operations = os.clock(), 0
  repeat
    for _ = 1, 200 do
      body()
    end
    operations = operations + 200
  until os.clock() - began >= seconds
  return (os.clock() - began) * 1e9 / operations
end

loop(0.2)
print(loop(0.6))
