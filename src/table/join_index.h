/* The index that join, asof and during share: the right table's rows, sorted by key and then by
 * time. */
#ifndef BL_TABLE_JOIN_INDEX_H
#define BL_TABLE_JOIN_INDEX_H

#include "table/keys.h"
#include "table/query.h"

typedef struct {
    int64_t ts;
    bl_value dur;
    uint32_t row, key;
} bl_join_row;

typedef struct {
    bl_program left_keys, right_keys;
    bl_keys numbering;
    size_t key_count;
    bl_join_row *rows; /* those of key k run from starts[k] to starts[k + 1] */
    uint32_t *starts;
    const bl_column *ts, *dur; /* the left table's; `dur` is NULL when it holds events */
} bl_join_index;

/* With `timed`, both tables need a `ts`. Rows with a nil key, or a nil `ts`, are left out. Free the
 * index whether or not this succeeds. */
bool bl_join_index_open(bl_join_index *index, const bl_table *left, const bl_table *right,
                        const bl_join *how, bool timed, bl_host *host);
void bl_join_index_free(bl_join_index *index);

/* Finds the key number of each left row of a batch. A number of `key_count` or more matches no
 * right row. */
bool bl_join_index_keys(bl_join_index *index, const bl_batch *batch, bl_host *host, uint32_t *keys);

#endif
