/* What the three joins share: the right table's rows, arranged by key and then by time. */
#ifndef BL_TABLE_JOIN_INDEX_H
#define BL_TABLE_JOIN_INDEX_H

#include "table/keys.h"
#include "table/query.h"

typedef struct {
    int64_t ts;
    bl_value dur;
    uint32_t row, key;
} bl_partner;

typedef struct {
    bl_program left_keys, right_keys;
    bl_keys numbering;
    size_t key_count;
    bl_partner *partners; /* those of key k run from starts[k] to starts[k + 1] */
    uint32_t *starts;
    const bl_column *ts, *dur; /* the left table's; `dur` is NULL when it holds events */
} bl_pairing;

/* With `timed`, both tables need a `ts`. Rows with a nil key, or a nil `ts`, are left out. The
 * pairing is to be freed whether or not this succeeds. */
bool bl_pairing_open(bl_pairing *pairing, const bl_table *left, const bl_table *right,
                     const bl_join *how, bool timed, bl_host *host);
void bl_pairing_free(bl_pairing *pairing);

/* The key of each left row of a batch. One that is `key_count` or more has no partners. */
bool bl_pairing_keys(bl_pairing *pairing, const bl_batch *batch, bl_host *host, uint32_t *keys);

#endif
