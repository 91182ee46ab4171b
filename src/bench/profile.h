/* Weights by native stack, gathered in signal handlers and allocators, where nothing may allocate,
 * and handed over later. */
#ifndef BL_BENCH_PROFILE_H
#define BL_BENCH_PROFILE_H

#include "counters/profiler.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { BL_MOST_STACKS = 1 << 14 };

typedef struct {
    bl_stack stack;
    uint64_t count, bytes; /* since they were last taken */
} bl_weight;

/* Large. It must start zeroed. */
typedef struct {
    atomic_bool busy;
    _Atomic uint64_t dropped; /* samples that found no room */
    size_t used, fresh_count;
    uint32_t fresh[BL_MOST_STACKS];     /* the weights that are not zero */
    uint32_t slots[2 * BL_MOST_STACKS]; /* by hash: a weight's index plus one */
    bl_weight weights[BL_MOST_STACKS];
} bl_profile;

/* Safe on any thread. A signal handler must not `wait`, since it may have interrupted the holder.
 */
void bl_profile_add(bl_profile *profile, const bl_stack *stack, uint64_t bytes, bool wait);

/* Takes out one weight that is not zero, and returns the id of its stack, or 0 if none is left. */
size_t bl_profile_take(bl_profile *profile, bl_weight *weight);

#endif
