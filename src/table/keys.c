#include "table/keys.h"

static bool refine(bl_map *map, const bl_value *values, size_t count, uint32_t *numbers) {
    /* A copy, since the compiler must otherwise read the map again after each number is stored. */
    bl_map known = *map;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = bl_map_get(&known, (uint64_t)values[i], numbers[i]);
        if (!number) {
            number = (uint32_t)map->count + 1;
            if (!bl_map_set(map, (uint64_t)values[i], numbers[i], number)) return false;
            known = *map;
        }
        numbers[i] = number - 1;
    }
    return true;
}

bool bl_keys_number(bl_keys *keys, const bl_program *program, const bl_batch *batch, bl_host *host,
                    const bl_value **values, uint32_t *numbers) {
    memset(numbers, 0, batch->count * sizeof *numbers);
    keys->count = 1;
    for (size_t k = 0; k < program->items.count; k++) {
        values[k] = bl_node_evaluate(program, program->items.items[k].node, batch, host);
        if (!values[k]) return false;
        if (!refine(&keys->maps[k], values[k], batch->count, numbers))
            return bl_out_of_memory(&host->error);
        keys->count = keys->maps[k].count;
    }
    return bl_host_proceed(host);
}

void bl_keys_free(bl_keys *keys) {
    for (size_t k = 0; k < BL_MOST_ITEMS && keys->maps[k].entries; k++) bl_map_free(&keys->maps[k]);
}
