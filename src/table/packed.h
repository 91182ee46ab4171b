/* Lossless compression of a column, with random access by row. Measurements that were written as
 * decimals take one to three bytes each, and counters and constants almost nothing. */
#ifndef BL_TABLE_PACKED_H
#define BL_TABLE_PACKED_H

#include "base/array.h"
#include "table/column.h"

enum { BL_PACKED_ROWS = 512 };

/* A zeroed packer is empty. */
typedef struct {
    bl_kind kind; /* to be set before the first value that is not nil */
    bool failed;  /* out of memory */
    BL_ARRAY(struct bl_packed_block *) blocks;
    size_t pending;
    bl_value values[BL_PACKED_ROWS];
} bl_packer;

void bl_packer_flush(bl_packer *packer);

static inline void bl_packer_add(bl_packer *packer, bl_value value) {
    packer->values[packer->pending++] = value;
    if (packer->pending == BL_PACKED_ROWS) bl_packer_flush(packer);
}

/* The column of all values added, or NULL when out of memory. Frees the packer either way. */
bl_column *bl_packer_finish(bl_packer *packer);
void bl_packer_free(bl_packer *packer);

/* For column.c, on the `data` of a packed column. The two arrays of a gather may be the same. */
bl_value bl_packed_get(const void *data, size_t row);
void bl_packed_load(const void *data, const bl_batch *batch, bl_value *out);
void bl_packed_gather(const void *data, const bl_value *rows, size_t count, bl_value *out);
void bl_packed_free(void *data);

#endif
