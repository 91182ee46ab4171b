-- What `ab` is tried on. An operation does WORK units of work: 100, or more in the slower version.
-- A workload is C hooks, a Lua chunk that returns its body, or a command that reads the file
-- "input".

local LIBRARIES = { "-lsqlite3", "-lz", "-ljansson" }

local workloads = {}

-- The method and its constants were chosen on these.
workloads.tuning = {
  {
    name = "SQLite lookups",
    c = "libraries",
    flags = LIBRARIES,
    setup = "open_table",
    run = "look_up",
  },
  {
    name = "growing SQLite index",
    c = "libraries",
    flags = LIBRARIES,
    setup = "open_log",
    run = "append",
  },
  { name = "malloc churn", c = "libc", run = "churn" },
  { name = "fork and join", c = "threads", flags = { "-lz" }, run = "fork_and_join" },
  { name = "sleep", c = "libc", run = "nap" },
  { name = "sleep and stall", c = "libc", run = "nap_with_stalls" },
  { name = "periodic stall", c = "libc", run = "format_with_stalls" },
  {
    name = "cache that warms",
    lua = [[
      local cache, at = {}, 0
      return function()
        for _ = 1, WORK do
          at = (at + 7919) % 20000
          cache[at] = cache[at] or string.format("%q", ("%d "):format(at):rep(20))
        end
      end]],
  },
  { name = "qsort", c = "libc", run = "sort" },
  { name = "sha256sum", command = { "sha256sum", "input" }, bytes = 30000 },
}

-- These played no part in that.
workloads["held-out"] = {
  {
    name = "zlib",
    c = "libraries",
    flags = LIBRARIES,
    setup = "make_text",
    run = "compress_text",
  },
  { name = "Jansson", c = "libraries", flags = LIBRARIES, run = "parse_json" },
  { name = "system calls", c = "libc", run = "call_system" },
  {
    name = "thread pool",
    c = "threads",
    flags = { "-lz" },
    setup = "start_pool",
    run = "use_pool",
  },
  { name = "poll and format", c = "libc", run = "poll_and_format" },
  {
    name = "random stall",
    c = "libc",
    setup = "compile_pattern",
    run = "match_with_stalls",
  },
  { name = "gzip", command = { "gzip", "-c", "input" }, bytes = 3000 },
}

-- Small changes on a short time limit, at a threshold of 0.5%, on one CPU that the load shares.
workloads.short = {
  { name = "integer chain", c = "chains", run = "chain", percent = 1, max_time = "1s" },
  {
    name = "Lua tables",
    lua = "return function() for i = 1, WORK do local _ = { i, i, i } end end",
    percent = 5,
    max_time = "1.5s",
  },
  {
    name = "16 MiB chase",
    c = "chains",
    setup = "make_cycle",
    run = "chase",
    percent = 5,
    max_time = "6s",
  },
}

return workloads
