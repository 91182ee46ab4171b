/* The hand-written loop that tests/bench/query.lua races: a filter and a grouped sum over plain
 * arrays. Usage: query_loop ROWS LIMIT. Prints its best time in nanoseconds, and the total. */
#include "base/memory.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2000, ROUNDS = 3 };

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int64_t rows = strtoll(argv[1], NULL, 10), limit = strtoll(argv[2], NULL, 10);
    int64_t *dur = bl_alloc((size_t)rows, sizeof *dur), best = INT64_MAX, total = 0;
    int32_t *thread = bl_alloc((size_t)rows, sizeof *thread);
    if (!dur || !thread) return 2;
    for (int64_t i = 1; i <= rows; i++) {
        dur[i - 1] = i * i % 1000003 % 1000;
        thread[i - 1] = (int32_t)(i * i % 999983 % THREADS);
    }

    for (int round = 0; round < ROUNDS; round++) {
        int64_t sums[THREADS] = {0}, start = bl_clock_now();
        /* Without a branch, since half the rows pass in no order that could be predicted. */
        for (int64_t i = 0; i < rows; i++) sums[thread[i]] += dur[i] & -(int64_t)(dur[i] >= limit);
        int64_t time = bl_clock_now() - start;
        if (time < best) best = time;
        total = 0;
        for (int t = 0; t < THREADS; t++) total += sums[t];
    }
    printf("%lld %lld\n", (long long)best, (long long)total);
    return 0;
}
