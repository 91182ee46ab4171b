/* Bandwidth and latency of memory. Every setup reads the parameter `size`, in bytes. */
#include "bench/kernels.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/vector.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 64, PAGE = 4096 };

typedef struct {
    void *block;
    char *from, *to;
    bl_vector_loop *loop;
    void *const *cursor; /* the pointer chase's current position */
} region;

static int64_t release(bl_case *c) {
    region *r = c->data;
    if (r) bl_free(r->block);
    free(r);
    c->data = NULL;
    return 0;
}

/* Every page is written, since untouched ones all read as the same page of zeros. */
static region *prepare(bl_case *c, size_t buffers) {
    int64_t size = bl_param(c, "size");
    if (!c->error && (size <= 0 || size % BL_VECTOR_BLOCK))
        c->error = "size must be a multiple of 512 bytes";
    if (c->error) return NULL;
    region *r = c->data = calloc(1, sizeof *r);
    if (r) r->block = bl_alloc(buffers, (size_t)size + PAGE);
    if (!r || !r->block) {
        c->error = "out of memory";
        return NULL;
    }
    c->size = (size_t)size;
    r->from = (char *)r->block + -(uintptr_t)r->block % PAGE;
    r->to = r->from + (buffers - 1) * c->size;
    memset(r->from, 1, buffers * c->size);
    return r;
}

static int64_t time_passes(const region *r, bl_vector_loop *loop, size_t size) {
    enum { BYTES_TO_TIME = 32 << 20 };
    int64_t began = bl_clock_now();
    loop(r->to, r->from, size, (BYTES_TO_TIME + size - 1) / size);
    return bl_clock_now() - began;
}

/* The widest vectors are not always the fastest, and streaming wins only past a size that depends
 * on who else shares the cache. So each loop is tried. */
static int64_t prepare_move(bl_case *c, bl_move move) {
    enum { TRIES = 4 };
    region *r = prepare(c, move == BL_COPY ? 2 : 1);
    bl_vector_set sets[BL_MOST_VECTOR_SETS];
    int64_t best = INT64_MAX;
    for (size_t i = 0, count = r ? bl_vector_sets(sets) : 0; i < count; i++) {
        for (int attempt = 0; sets[i].loops[move] && attempt < TRIES; attempt++) {
            int64_t time = time_passes(r, sets[i].loops[move], c->size);
            if (time < best) best = time, r->loop = sets[i].loops[move];
        }
    }
    return 0;
}

static int64_t prepare_read(bl_case *c) {
    return prepare_move(c, BL_READ);
}

static int64_t prepare_write(bl_case *c) {
    return prepare_move(c, BL_WRITE);
}

static int64_t prepare_copy(bl_case *c) {
    return prepare_move(c, BL_COPY);
}

/* An operation is one pass over the buffer. */
static int64_t move(bl_case *c) {
    const region *r = c->data;
    r->loop(r->to, r->from, c->size, c->n);
    return 0;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
    uint64_t x = *state += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

/* Sattolo's shuffle, which leaves one cycle through every line. */
static int64_t prepare_cycle(bl_case *c) {
    region *r = prepare(c, 1);
    if (!r) return 0;
    size_t lines = c->size / LINE;
    for (size_t i = 0; i < lines; i++) *(void **)(r->from + i * LINE) = r->from + i * LINE;
    uint64_t state = c->seed;
    for (size_t i = lines - 1; i > 0; i--) {
        void **here = (void **)(r->from + i * LINE);
        void **other = (void **)(r->from + next_random(&state) % i * LINE), *kept = *here;
        *here = *other;
        *other = kept;
    }
    r->cursor = (void **)r->from;
    return 0;
}

/* An operation is one load, whose address the load before it gave. */
static int64_t chase(bl_case *c) {
    region *r = c->data;
    void *const *cursor = r->cursor;
    for (uint64_t left = c->n; left; left--) cursor = *cursor;
    r->cursor = cursor;
    return 0;
}

/* An operation is one load from the next cache line, round and round the buffer. */
static int64_t stride(bl_case *c) {
    region *r = c->data;
    const char *at = (const char *)r->cursor, *end = r->from + c->size;
    for (uint64_t left = c->n; left; left--) {
        (void)*(const volatile char *)at;
        at = at + LINE < end ? at + LINE : r->from;
    }
    r->cursor = (void *const *)at;
    return 0;
}

static int64_t prepare_stride(bl_case *c) {
    region *r = prepare(c, 1);
    if (r) r->cursor = (void **)r->from;
    return 0;
}

const bl_kernel bl_memory_kernels[] = {
    {"prepare_read", prepare_read},
    {"prepare_write", prepare_write},
    {"prepare_copy", prepare_copy},
    {"move", move},
    {"prepare_cycle", prepare_cycle},
    {"chase", chase},
    {"prepare_stride", prepare_stride},
    {"stride", stride},
    {"release", release},
    {0},
};
