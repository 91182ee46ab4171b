/* Numbers the distinct combinations of some keys, from 0, in the order in which they are met. */
#ifndef BL_TABLE_KEYS_H
#define BL_TABLE_KEYS_H

#include "table/expression.h"

/* Numbers one key's values, together with the number for the keys before it. */
typedef struct {
    bl_map map;
    /* Most keys are small numbers of few groups: row numbers, codes, CPUs. For those a table, of
     * 2^value_bits values for each of `earlier_count` numbers, saves hashing. 0 is not yet known.
     */
    uint32_t *direct;
    uint32_t value_bits, earlier_count;
} bl_key_level;

/* Zeroed to begin with. Programs with the same kinds of keys may share one. */
typedef struct {
    BL_ARRAY(bl_key_level) levels;
    size_t count, rows_seen;
} bl_keys;

/* Fills in a number for each of `count` rows. With no keys, all are 0. False when memory ends. */
bool bl_keys_number(bl_keys *keys, const bl_value *const *values, size_t key_count, size_t count,
                    uint32_t *numbers);

/* The same for a batch, after evaluating a program's keys into `values`. */
bool bl_keys_evaluate(bl_keys *keys, const bl_program *program, const bl_batch *batch,
                      bl_host *host, const bl_value **values, uint32_t *numbers);

void bl_keys_free(bl_keys *keys);

#endif
