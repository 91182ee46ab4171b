/* Mappings are indexed in grids of several sizes, each in the finest one where it touches at most
 * two buckets. A look-up then visits one bucket of each grid, however many mappings there are. */
#include "readers/perf/spaces.h"

enum { FINEST = 16, COARSEST = 56, GRID_STEP = 8 };

/* A look-up gives up after this many entries, or this many parents. */
enum { LONGEST_SEARCH = 4096, MOST_GENERATIONS = 16 };

static uint64_t bucket_of(uint64_t address, int grid) {
    return address >> grid << 8 | (uint64_t)grid;
}

uint32_t bl_perf_space_new(bl_perf_spaces *spaces, uint32_t parent) {
    bl_perf_space space = {parent, (uint32_t)spaces->entries.count};
    return bl_array_add(&spaces->all, space) ? (uint32_t)spaces->all.count : 0;
}

static bool add_to_bucket(bl_perf_spaces *spaces, uint32_t space, uint64_t bucket,
                          const bl_perf_mapping *mapping) {
    bl_perf_space_entry entry = {mapping, bl_map_get(&spaces->buckets, bucket, space)};
    return bl_array_add(&spaces->entries, entry) &&
           bl_map_set(&spaces->buckets, bucket, space, (uint32_t)spaces->entries.count);
}

bool bl_perf_space_map(bl_perf_spaces *spaces, uint32_t space, const bl_perf_mapping *mapping) {
    int grid = FINEST;
    while (grid < COARSEST && mapping->size > (uint64_t)1 << grid) grid += GRID_STEP;
    uint64_t first = bucket_of(mapping->start, grid),
             last = bucket_of(mapping->start + mapping->size - 1, grid);
    return add_to_bucket(spaces, space, first, mapping) &&
           (last == first || add_to_bucket(spaces, space, last, mapping));
}

/* The latest entry over the address among the first `limit`, or 0. */
static uint32_t search(const bl_perf_spaces *spaces, uint32_t space, uint64_t address,
                       uint32_t limit, int *steps_left) {
    uint32_t found = 0;
    for (int grid = FINEST; grid <= COARSEST; grid += GRID_STEP) {
        uint32_t number = bl_map_get(&spaces->buckets, bucket_of(address, grid), space);
        for (; number > found && --*steps_left > 0;
             number = spaces->entries.items[number - 1].earlier) {
            const bl_perf_mapping *mapping = spaces->entries.items[number - 1].mapping;
            if (number <= limit && address - mapping->start < mapping->size) found = number;
        }
    }
    return found;
}

const bl_perf_mapping *bl_perf_space_find(const bl_perf_spaces *spaces, uint32_t space,
                                          uint64_t address) {
    uint32_t limit = UINT32_MAX;
    int steps_left = LONGEST_SEARCH;
    for (int generation = 0; space && generation < MOST_GENERATIONS; generation++) {
        uint32_t found = search(spaces, space, address, limit, &steps_left);
        if (steps_left <= 0) break;
        if (found) return spaces->entries.items[found - 1].mapping;
        limit = spaces->all.items[space - 1].entries_at_fork;
        space = spaces->all.items[space - 1].parent;
    }
    return NULL;
}

void bl_perf_spaces_free(bl_perf_spaces *spaces) {
    bl_array_free(&spaces->all);
    bl_array_free(&spaces->entries);
    bl_map_free(&spaces->buckets);
}
