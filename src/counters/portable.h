/* The counters that need nothing particular of the system. Each exists once in a process. */
#ifndef BL_BENCH_COUNTERS_H
#define BL_BENCH_COUNTERS_H

#include "counters/counter.h"

/* Nanoseconds of CPU time, with that of the commands that were run. */
bl_counter *bl_cpu_time_counter(void);

/* Bytes that this thread got from jemalloc. NULL when another allocator is in use. */
bl_counter *bl_jemalloc_counter(bl_error *error);

/* Two totals: the bytes and the number of the allocations that bl_allocation_count was told of. */
bl_counter *bl_allocation_counter(void);
void bl_allocation_count(size_t bytes, const void *caller);

#endif
