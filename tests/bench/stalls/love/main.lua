-- A LÖVE game that stalls through the engine's own functions. requests.h describes what it shares.

local ffi = require "ffi"

ffi.cdef [[
  typedef struct { char kind[16]; int64_t length, requested, done, frames, refresh; } stall_request;
  stall_request *mmap(void *at, size_t size, int access, int flags, int file, int64_t offset);
  int open(const char *path, int flags);
  int fileno(void *file);
  int fsync(int file);
]]

local PAGE, PAGES, READ_WRITE, SHARED = 4096, 32768, 2, 1
local request =
  ffi.C.mmap(nil, PAGE, 3, SHARED, ffi.C.open(os.getenv "BENCHLAB_STALL_REQUESTS", READ_WRITE), 0)
local now, kept, reads = love.timer.getTime, {}, 0

local jobs, replies = love.thread.getChannel "jobs", love.thread.getChannel "replies"
love.thread
  .newThread([[
    require "love.timer"
    local name = io.open("/proc/thread-self/comm", "w")
    name:write("physics")
    name:close()
    while true do
      local stop, sum = love.thread.getChannel("jobs"):demand(), 0
      while love.timer.getTime() < stop do
        for i = 1, 20000 do sum = sum + i % 7 end
      end
      love.thread.getChannel("replies"):push(sum)
    end
  ]])
  :start()

local stalls = {}

function stalls.work(stop)
  local sum = 1
  while now() < stop do
    for i = 1, 20000 do
      sum = sum * 0.5 + i
    end
  end
  kept.sum = sum
end

function stalls.sleep(stop)
  love.timer.sleep(stop - now() + 0.001)
end

stalls.hang = stalls.sleep

function stalls.thread(stop)
  jobs:push(stop)
  replies:demand()
end

function stalls.read(stop)
  local file = assert(io.open("level.pak", "rb"))
  while now() < stop do
    reads = reads + 1
    file:seek("set", (PAGES - 1 - (reads * 8 + math.floor(reads * 8 / PAGES)) % PAGES) * PAGE)
    file:read(PAGE)
  end
  file:close()
end

function stalls.sync(stop)
  local file, block = assert(io.open("save.dat", "ab")), ("x"):rep(65536)
  while now() < stop do
    file:write(block)
    file:flush()
    ffi.C.fsync(ffi.C.fileno(file))
  end
  file:close()
end

function stalls.memory(stop)
  while now() < stop do
    kept[#kept + 1] = love.image.newImageData(1024, 256)
  end
end

-- A driver compiles a shader when it is first drawn with.
function stalls.shader(stop)
  while now() < stop do
    kept[#kept + 1] = love.graphics.newShader(([[
      vec4 effect(vec4 colour, Image image, vec2 place, vec2 pixel) {
        return colour * sin(pixel.x * %d.5) * cos(pixel.y);
      }]]):format(#kept))
    love.graphics.setShader(kept[#kept])
    love.graphics.rectangle("fill", 0, 0, 8, 8)
    love.graphics.setShader()
  end
end

function love.draw()
  request.frames = request.frames + 1
  for i = 1, 100 do
    love.graphics.setColor(i % 3 / 2, i % 5 / 4, i % 7 / 6, 0.5)
    love.graphics.circle("fill", 240 + 200 * math.sin(now() + i), 150 + 120 * math.cos(i), 20)
  end
  local number = request.requested
  if number == request.done then return end
  stalls[ffi.string(request.kind)](now() + tonumber(request.length) / 1e9)
  request.done = number
end
