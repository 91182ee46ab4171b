/* Address spaces as they grow. perf records no unmappings, so the latest mapping over an address
 * wins. A forked space sees what its parent had at the fork. */
#ifndef BL_READERS_PERF_SPACES_H
#define BL_READERS_PERF_SPACES_H

#include "readers/perf/decoder.h"

typedef struct {
    const bl_perf_mapping *mapping;
    uint32_t earlier; /* in the same bucket; counted from 1 */
} bl_perf_space_entry;

typedef struct {
    uint32_t parent, entries_at_fork;
} bl_perf_space;

/* Zeroed to begin with. Spaces are counted from 1. */
typedef struct {
    BL_ARRAY(bl_perf_space) all;
    BL_ARRAY(bl_perf_space_entry) entries;
    bl_map buckets; /* the latest entry of each */
} bl_perf_spaces;

/* `parent` may be 0. Returns 0 when out of memory. */
uint32_t bl_perf_space_new(bl_perf_spaces *spaces, uint32_t parent);

/* The mapping must last as long as the spaces. False when out of memory. */
bool bl_perf_space_map(bl_perf_spaces *spaces, uint32_t space, const bl_perf_mapping *mapping);

/* NULL when nothing is there, and for the space 0. */
const bl_perf_mapping *bl_perf_space_find(const bl_perf_spaces *spaces, uint32_t space,
                                          uint64_t address);

void bl_perf_spaces_free(bl_perf_spaces *spaces);

/* The others have names such as "[heap]" and "//anon". */
static inline bool bl_perf_is_file(const bl_perf_mapping *mapping) {
    return bl_string_starts(mapping->path, "/") && !bl_string_starts(mapping->path, "//");
}

#endif
