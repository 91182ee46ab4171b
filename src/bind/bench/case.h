/* What the bindings of native code, cases, counters and profiles share. */
#ifndef BL_BIND_BENCH_CASE_H
#define BL_BIND_BENCH_CASE_H

#include "bench/sampler.h"
#include "bind/module.h"

/* The userdata of these three hold a bl_hook *, a bl_counter * and a bl_native_buffer. */
#define BL_HOOK_TYPE "benchlab.hook"
#define BL_COUNTER_TYPE "benchlab.counter"
#define BL_BUFFER_TYPE "benchlab.buffer"

typedef struct {
    char *bytes;
    size_t size;
} bl_native_buffer;

/* The sampler of the case at `index`. */
bl_sampler *bl_check_sampler(lua_State *L, int index);

#endif
