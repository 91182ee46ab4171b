/* Columns: immutable once filled, and reference-counted. */
#ifndef BL_TABLE_COLUMN_H
#define BL_TABLE_COLUMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A value of any type, as queries handle it: an integer, 0 or 1, a double's bits, a string's number
 * in the pool, or a row number. Nil is the same in all of them, since these bits are also a NaN. */
typedef int64_t bl_value;
#define BL_NIL INT64_MAX

/* In a narrower column, nil is the greatest value of that width. */
enum { BL_NIL8 = INT8_MAX, BL_NIL16 = INT16_MAX, BL_NIL32 = INT32_MAX };

/* A row number must fit in four bytes, and differ from BL_NIL32. */
enum { BL_MOST_ROWS = INT32_MAX - 1 };

static inline double bl_to_double(bl_value value) {
    double number;
    memcpy(&number, &value, sizeof number);
    return number;
}

static inline bl_value bl_from_double(double number) {
    bl_value value;
    number += 0.0; /* turns -0 into +0, so that equal numbers have equal bits */
    memcpy(&value, &number, sizeof value);
    return number == number ? value : BL_NIL;
}

/* Turns a double's bits into an integer of the same order, and back. Nil stays the greatest. */
static inline int64_t bl_double_order(bl_value value) {
    return value < 0 ? value ^ INT64_MAX : value;
}

typedef enum {
    BL_UNTYPED, /* nothing but nil, so far */
    BL_BOOLEAN,
    BL_INTEGER,
    BL_FLOAT,
    BL_STRING,
    BL_REFERENCE,
} bl_type;

typedef enum {
    BL_PLAIN,
    BL_TIME,   /* a length of time, in nanoseconds */
    BL_MOMENT, /* nanoseconds since the start of the trace */
    BL_BYTES,
    BL_SHARE, /* a fraction, shown as a percentage */
    BL_ADDRESS,
    BL_ID, /* a number that names something, shown without separators */
} bl_unit;

extern const char *const bl_type_names[], *const bl_unit_names[]; /* both end with NULL */

typedef struct bl_store bl_store;

typedef struct {
    bl_type type;
    bl_unit unit;
    bl_store *target; /* the store that a reference points into */
} bl_kind;

/* The `width` of a column whose values are compressed, as packed.h describes. */
enum { BL_PACKED = -1 };

/* A column holds its values, or else looks them up: its row i is source[index[i]]. The second form
 * is how references are followed, and how joins share what they joined. */
typedef struct bl_column {
    unsigned references;
    bl_kind kind;
    int width; /* of a value in `data`: 1, 2, 4 or 8 bytes, signed; 0 when row i holds i */
    void *data;
    size_t rows; /* known once the column has been put in a store */
    struct bl_column *index, *source;
} bl_column;

/* Up to BL_BATCH rows of a store: those listed, or else a run that begins at `first`. */
enum { BL_BATCH = 2048 };

typedef struct {
    size_t first, count;
    const uint32_t *rows;
} bl_batch;

static inline size_t bl_batch_row(const bl_batch *batch, size_t i) {
    return batch->rows ? batch->rows[i] : batch->first + i;
}

/* The constructors return NULL when out of memory, and when given NULL, so that only the last of
 * several steps needs a check. */

/* Takes over `data`, which came from bl_alloc, even when it fails. */
bl_column *bl_column_adopt(bl_kind kind, int width, void *data);

/* Zeroed, for the caller to fill. */
bl_column *bl_column_new(bl_kind kind, int width, size_t rows);

/* Each row of a store as a reference to itself. */
bl_column *bl_column_self(bl_store *store);

bl_column *bl_column_lookup(bl_column *index, bl_column *source);

/* The column of the table that the values first came from, before any join or clipping. */
bl_column *bl_column_origin(bl_column *column);

bl_column *bl_column_retain(bl_column *column);
void bl_column_release(bl_column *column);

/* The values of a batch. They are in `scratch`, unless the column's own could be used. */
const bl_value *bl_column_load(const bl_column *column, const bl_batch *batch, bl_value *scratch);

bl_value bl_column_get(const bl_column *column, size_t row);

#endif
