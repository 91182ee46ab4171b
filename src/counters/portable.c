#include "counters/portable.h"

#include "os/cpu.h"
#include "os/library.h"

#include <stdatomic.h>

static bool read_cpu_time(bl_counter *counter, bl_total *totals, bl_error *error) {
    (void)counter, (void)error;
    bl_usage usage;
    bl_usage_read(&usage);
    totals[0] = (bl_total)(bl_cpu_time() + usage.children_ns);
    return true;
}

bl_counter *bl_cpu_time_counter(void) {
    static bl_counter counter = {.width = 1, .read = read_cpu_time};
    return &counter;
}

static const volatile uint64_t *jemalloc_allocated;

static bool read_jemalloc(bl_counter *counter, bl_total *totals, bl_error *error) {
    (void)counter, (void)error;
    totals[0] = (bl_total)*jemalloc_allocated;
    return true;
}

bl_counter *bl_jemalloc_counter(bl_error *error) {
    static bl_counter counter = {.width = 1, .read = read_jemalloc};
    int (*mallctl)(const char *, void *, size_t *, void *, size_t) =
        bl_library_find_global("mallctl");
    size_t size = sizeof jemalloc_allocated;
    if (mallctl && mallctl("thread.allocatedp", &jemalloc_allocated, &size, NULL, 0) == 0)
        return &counter;
    bl_error_set(
        error, "%s",
        mallctl ? "this jemalloc keeps no statistics; build it with --enable-stats"
                : "jemalloc is not the allocator; on Linux, run with LD_PRELOAD=libjemalloc.so.2");
    return NULL;
}

static _Atomic uint64_t allocated_bytes, allocations;

void bl_allocation_count(size_t bytes, const void *caller) {
    (void)caller;
    allocated_bytes += bytes;
    allocations++;
}

static bool read_allocations(bl_counter *counter, bl_total *totals, bl_error *error) {
    (void)counter, (void)error;
    totals[0] = (bl_total)allocated_bytes;
    totals[1] = (bl_total)allocations;
    return true;
}

bl_counter *bl_allocation_counter(void) {
    static bl_counter counter = {.width = 2, .read = read_allocations};
    return &counter;
}
