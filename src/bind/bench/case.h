/* What the bindings of native code, cases, counters and profiles share. */
#ifndef BL_BIND_BENCH_CASE_H
#define BL_BIND_BENCH_CASE_H

#include "bench/sampler.h"
#include "bind/module.h"

/* The userdata of these three hold a bl_hook *, a bl_counter * and a bl_buffer. */
#define BL_HOOK "benchlab.hook"
#define BL_COUNTER "benchlab.counter"
#define BL_BUFFER "benchlab.buffer"

typedef struct {
    char *bytes;
    size_t size;
} bl_buffer;

/* The sampler of the case at `index`. */
bl_sampler *bl_check_sampler(lua_State *L, int index);

#endif
