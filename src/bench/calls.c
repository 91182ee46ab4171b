#include "bench/calls.h"

#include "os/terminal.h"
#include "os/ticks.h"

#include <math.h>
#include <stdlib.h>

static size_t bin_of(uint64_t ticks) {
    int excess = 63 - __builtin_clzll(ticks | 1) - BL_EXACT_BITS;
    return excess <= 0 ? ticks : ((size_t)excess << BL_EXACT_BITS) + (ticks >> excess);
}

static int64_t start_of(size_t bin) {
    int excess = (int)(bin >> BL_EXACT_BITS) - 1;
    return (int64_t)(excess <= 0 ? bin : (bin - ((size_t)excess << BL_EXACT_BITS)) << excess);
}

static int ascending(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static void add_round(bl_calls *calls, int64_t *times) {
    qsort(times, calls->rank_count, sizeof *times, ascending);
    for (size_t i = 0; i < calls->rank_count; i++) {
        bl_rank *rank = &calls->ranks[i];
        if (!calls->rounds || times[i] < rank->min) rank->min = times[i], rank->at_min = 0;
        rank->at_min += times[i] == rank->min;
        rank->sum += (double)times[i];
        calls->bins[bin_of((uint64_t)times[i])]++;
        if (times[i] > calls->max) calls->max = times[i];
    }
    calls->rounds++;
}

static int64_t ticks(bl_sampler *sampler) {
    (void)sampler;
    return bl_ticks_now();
}

static bool time_round(bl_calls *calls, bl_sampler *s) {
    int64_t times[BL_MOST_RANKS];
    for (size_t i = 0; i < calls->rank_count; i++) {
        if (!bl_sampler_run(s, 1)) return false;
        /* The counters of two cores can disagree. */
        times[i] = s->batch.time > 0 ? s->batch.time : 0;
    }
    add_round(calls, times);
    return true;
}

bool bl_calls_time(bl_calls *calls, bl_sampler *s, uint64_t rounds, int64_t duration_ns) {
    int64_t began = s->now(s);
    bool ok;
    s->clock = ticks;
    do {
        ok = time_round(calls, s);
    } while (ok && calls->rounds < rounds && s->now(s) - began < duration_ns && !bl_interrupted());
    s->clock = s->now;
    return ok;
}

int64_t bl_calls_quantile(const bl_calls *calls, double share) {
    uint64_t wanted = (uint64_t)ceil(share * (double)(calls->rounds * calls->rank_count)), seen = 0;
    for (size_t bin = 0; bin < BL_CALL_BINS; bin++) {
        seen += calls->bins[bin];
        if (seen && seen >= wanted) return start_of(bin);
    }
    return calls->max;
}
