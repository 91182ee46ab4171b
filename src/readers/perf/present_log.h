/* The log of presents: a header, and then a ring of entries that fills the file. Every process of a
 * game maps the same file. Numbers are little-endian, and times are CLOCK_MONOTONIC's. */
#ifndef BL_READERS_PERF_PRESENT_LOG_H
#define BL_READERS_PERF_PRESENT_LOG_H

#include <stdatomic.h>
#include <stdint.h>

#define BL_PRESENT_LOG_MAGIC "BLPRES01"

typedef enum { BL_HOOK_VULKAN = 1, BL_HOOK_GLX, BL_HOOK_EGL } bl_hook_api;

typedef struct {
    _Atomic int64_t start; /* written last, so 0 in an entry that a crash left half done */
    int64_t end;           /* 0 if the call never returned */
    uint64_t swap_chain;
    uint32_t tid;
    uint32_t pid_and_api; /* the API is the top byte; a pid has 22 bits */
} bl_present_entry;

typedef struct {
    char magic[8];
    _Atomic uint64_t count; /* of all presents; past the ring's size, the oldest are overwritten */
    uint64_t unused[2];
    bl_present_entry entries[];
} bl_present_log;

#endif
