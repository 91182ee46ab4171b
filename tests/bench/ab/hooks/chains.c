/* Workloads of dependent steps: through the multiplier, and through memory. */
#include "inputs.h"

#include <stdlib.h>

BL_EXPORT bl_hook chain, make_cycle, chase;

BL_EXPORT int64_t chain(bl_case *c) {
    uint64_t x = c->seed | 1;
    for (uint64_t left = c->n * WORK; left; left--) {
        x *= 0x9E3779B97F4A7C15;
        x ^= x >> 29;
    }
    BL_KEEP(x);
    return 0;
}

enum { LINES = (16 << 20) / 64 };

typedef struct {
    uint32_t next;
    char padding[60];
} line;

static uint32_t position;

/* One random cycle through 16 MiB of ordinary pages, whose placement differs at every launch. */
BL_EXPORT int64_t make_cycle(bl_case *c) {
    line *lines = c->data = aligned_alloc(sizeof *lines, LINES * sizeof *lines);
    if (!lines) return c->error = "out of memory", 0;
    for (uint32_t i = 0; i < LINES; i++) lines[i].next = i;
    uint64_t state = c->seed;
    for (uint32_t i = LINES - 1; i > 0; i--) {
        state = state * 6364136223846793005 + 1442695040888963407;
        uint32_t other = (uint32_t)(state >> 33) % i, kept = lines[i].next;
        lines[i].next = lines[other].next;
        lines[other].next = kept;
    }
    return 0;
}

BL_EXPORT int64_t chase(bl_case *c) {
    const line *lines = c->data;
    uint32_t at = position;
    for (uint64_t left = c->n * WORK; left; left--) at = lines[at].next;
    position = at;
    return 0;
}
