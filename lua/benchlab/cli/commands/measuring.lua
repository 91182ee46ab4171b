-- The commands that measure code.

return {
  title = "Measure code",
  { name = "suite", summary = "Run a Lua script, then the benchmarks that it declared" },
  { name = "run", summary = "Run the built-in benchmarks of CPU, memory and caches" },
  { name = "list", summary = "List the built-in benchmarks" },
  { name = "info", summary = "Show the machine, its caches and its clocks" },
  { name = "noise", summary = "Show how much this machine disturbs a benchmark" },
  { name = "ab", summary = "Compare two suites, revisions or commands, taking turns" },
  { name = "compare", summary = "Compare two saved results" },
  { name = "stat", summary = "Tabulate saved results, as benchstat does" },
  { name = "convert", summary = "Convert any tool's results to Go's format or our JSON" },
  { name = "worker", summary = "Run benchmarks for another benchlab process", hidden = true },
}
