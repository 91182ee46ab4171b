/* Numbers the distinct combinations of some keys, from 0, in the order in which they are met. */
#ifndef BL_TABLE_KEYS_H
#define BL_TABLE_KEYS_H

#include "table/expression.h"

/* Zeroed to begin with. Programs with the same kinds of keys may share one. */
typedef struct {
    bl_map maps[BL_MOST_ITEMS]; /* each from a key, with the number for the keys before it */
    size_t count;
} bl_keys;

/* Fills in a number for each row of the batch, and each key's values. With no keys, all are 0. */
bool bl_keys_number(bl_keys *keys, const bl_program *program, const bl_batch *batch, bl_host *host,
                    const bl_value **values, uint32_t *numbers);

void bl_keys_free(bl_keys *keys);

#endif
