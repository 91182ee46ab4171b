/* The counters that work the same on every platform. Each exists once in a process. */
#ifndef BL_COUNTERS_PORTABLE_H
#define BL_COUNTERS_PORTABLE_H

#include "counters/counter.h"

/* Nanoseconds of CPU time, with that of the commands that were run. */
bl_counter *bl_cpu_time_counter(void);

/* Bytes that this thread got from jemalloc. NULL when another allocator is in use. */
bl_counter *bl_jemalloc_counter(bl_error *error);

/* Two totals: the bytes and the number of the allocations passed to bl_allocation_count. */
bl_counter *bl_allocation_counter(void);
void bl_allocation_count(size_t bytes, const void *caller);

#endif
