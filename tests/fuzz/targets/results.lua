local files = require "benchlab.system.files"
local harness = require "tests.fuzz.harness"

local GO = "goos: linux\npkg: a\nUnit B/op better=lower\n"
  .. ("BenchmarkA/size=1k-8 100 12.5 ns/op 80 MB/s 3 B/op\nBenchmarkB 1 0 ns/op\n"):rep(4)
  .. "--- FAIL: BenchmarkC\n"

local SEEDS = {
  GO,
  "test a::b ... bench:       1,234 ns/iter (+/- 56) = 7 MB/s\ntest c ... ignored\ntest result: ok.\n",
  '{"context":{"num_cpus":2,"host_name":"h"},"benchmarks":[{"name":"a/8","run_name":"a/8","run_type":"iteration",'
    .. '"iterations":9,"real_time":1.5,"cpu_time":1,"time_unit":"us","bytes_per_second":8,"hits":2},'
    .. '{"name":"a/8_mean","run_type":"aggregate","aggregate_name":"mean","real_time":2,"time_unit":"ns"},'
    .. '{"name":"b","error_occurred":true,"error_message":"x"}]}',
  '{"results":[{"command":"sleep 1","mean":1,"user":0,"system":0,"times":[1,1.1,0.9],'
    .. '"exit_codes":[0,1,0],"parameters":{"n":"1"}}]}',
  '{"schema_version":2,"results":[{"command":"a 1","name":"a","parameters":{"n":{"value":"1"}},'
    .. '"measurements":[{"time_wall_clock":{"value":1,"unit":"second"},"exit_code":0}]}]}',
  "BenchmarkA 1 2.5 ns/op 0 B/op\nBenchmarkA 2 3 ns/op 0 B/op\nBenchmarkA#01 1 1e3 ns/op\n",
  -- A folder of Criterion's is its two files with a zero byte between them.
  '{"group_id":"g","function_id":"f","value_str":"1","full_id":"g/f/1","throughput":{"Bytes":8}}\0'
    .. '{"sampling_mode":"Linear","iters":[1,2,3],"times":[10,21,29]}',
}

local COMMANDS = {
  { "stat", "IN", "GO" },
  { "stat", "--format=csv", "--col=/size", "IN" },
  { "convert", "IN" },
  { "convert", "IN", "--format=json" },
  { "compare", "IN", "IN", "--json=-" },
  { "compare", "GO", "IN", "--format=markdown" },
  { "compare", "IN", "GO", "--html=-" },
}

local function save(bytes)
  local benchmark, sample = bytes:match "^({[^\0]*)\0(.*)"
  if not benchmark then return harness.file("input", bytes) end
  files.make_folder(harness.folder .. "/criterion/g/new")
  harness.file("criterion/g/new/benchmark.json", benchmark)
  harness.file("criterion/g/new/sample.json", sample)
  return harness.folder .. "/criterion"
end

local go

return {
  is_lua = true,

  seeds = function()
    go = harness.file("go.txt", GO)
    return { harness.run { "convert", go, "--format=json" }, table.unpack(SEEDS) }
  end,

  try = function(bytes)
    local words, paths = {}, { IN = save(bytes), GO = go }
    for i, word in ipairs(COMMANDS[#bytes % #COMMANDS + 1]) do
      words[i] = paths[word] or word
    end
    harness.run(words)
  end,
}
