/* Counts and bytes for each native stack, gathered in signal handlers and allocators, where nothing
 * may allocate, and collected later. */
#ifndef BL_BENCH_PROFILE_H
#define BL_BENCH_PROFILE_H

#include "counters/profiler.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { BL_MOST_STACKS = 1 << 14 };

typedef struct {
    bl_stack stack;
    uint64_t count, bytes; /* since they were last taken */
} bl_stack_total;

/* Large. It must start zeroed. */
typedef struct {
    atomic_bool busy;
    _Atomic uint64_t dropped; /* samples that found no room */
    size_t used, pending_count;
    uint32_t pending[BL_MOST_STACKS];   /* the totals that are not zero */
    uint32_t slots[2 * BL_MOST_STACKS]; /* by hash: an index into `totals`, plus 1 */
    bl_stack_total totals[BL_MOST_STACKS];
} bl_profile;

/* Safe on any thread. A signal handler must not `wait`, since it may have interrupted the lock's
 * holder.
 */
void bl_profile_add(bl_profile *profile, const bl_stack *stack, uint64_t bytes, bool wait);

/* Takes and resets one total that is not zero, and returns the id of its stack, or 0 if none is
 * left. */
size_t bl_profile_take(bl_profile *profile, bl_stack_total *total);

#endif
