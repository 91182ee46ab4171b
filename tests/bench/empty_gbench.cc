// Google Benchmark's empty body, as its own documentation writes one.
#include <benchmark/benchmark.h>

static void empty(benchmark::State &state) {
    int value = 0;
    for (auto _ : state) benchmark::DoNotOptimize(value);
}
BENCHMARK(empty);

BENCHMARK_MAIN();
