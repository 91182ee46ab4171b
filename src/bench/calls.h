/* Times single calls with the processor's counter, to show what a batch averages away. */
#ifndef BL_BENCH_CALLS_H
#define BL_BENCH_CALLS_H

#include "bench/sampler.h"

enum {
    BL_MOST_RANKS = 1000,
    BL_EXACT_BITS = 12,
    BL_CALL_BINS = (65 - BL_EXACT_BITS) << BL_EXACT_BITS
};

/* The calls that had the same rank in their rounds, where the fastest is first. Times are in ticks.
 */
typedef struct {
    int64_t min;
    uint64_t at_min;
    double sum;
} bl_rank;

/* Large. It must start zeroed. */
typedef struct {
    size_t rank_count; /* calls in a round; the caller sets it */
    uint64_t rounds;
    int64_t max;
    bl_rank ranks[BL_MOST_RANKS];
    uint64_t bins[BL_CALL_BINS];
} bl_calls;

/* Adds rounds until there are `rounds`, `duration_ns` has passed, or Ctrl-C. */
bool bl_calls_time(bl_calls *calls, bl_sampler *sampler, uint64_t rounds, int64_t duration_ns);

/* The time within which that share of all calls ended: exact below 8,192 ticks, and to one part
 * in 4,096 above. */
int64_t bl_calls_quantile(const bl_calls *calls, double share);

#endif
