#include "table/column.h"

#include "base/memory.h"
#include "os/compiler.h"
#include "table/packed.h"
#include "table/store.h"

#include <stdlib.h>

const char *const bl_type_names[] = {"nil",    "boolean",   "integer", "number",
                                     "string", "reference", NULL};
const char *const bl_unit_names[] = {"plain", "time",    "moment", "bytes",
                                     "share", "address", "id",     NULL};

static bl_column *make(bl_column fields) {
    bl_column *column = malloc(sizeof *column);
    if (!column) return NULL;
    *column = fields;
    column->references = 1;
    bl_store_retain(column->kind.target);
    bl_column_retain(column->index);
    bl_column_retain(column->source);
    return column;
}

static void free_data(int width, void *data) {
    if (width == BL_PACKED)
        bl_packed_free(data);
    else
        bl_free(data);
}

bl_column *bl_column_adopt(bl_kind kind, int width, void *data) {
    bl_column *column = data ? make((bl_column){.kind = kind, .width = width, .data = data}) : NULL;
    if (!column && data) free_data(width, data);
    return column;
}

bl_column *bl_column_new(bl_kind kind, int width, size_t rows) {
    return bl_column_adopt(kind, width, bl_alloc(rows, (size_t)width));
}

bl_column *bl_column_self(bl_store *store) {
    return make((bl_column){.kind = {BL_REFERENCE, BL_PLAIN, store}});
}

bl_column *bl_column_lookup(bl_column *index, bl_column *source) {
    if (!index || !source) return NULL;
    return make((bl_column){.kind = source->kind, .index = index, .source = source});
}

bl_column *bl_column_origin(bl_column *column) {
    /* An index of strings holds codes, and its source is only their dictionary. */
    while (column->index && column->index->kind.type != BL_STRING) column = column->source;
    return column;
}

bl_column *bl_column_retain(bl_column *column) {
    if (column) column->references++;
    return column;
}

void bl_column_release(bl_column *column) {
    if (!column || --column->references) return;
    bl_store_release(column->kind.target);
    bl_column_release(column->index);
    bl_column_release(column->source);
    free_data(column->width, column->data);
    free(column);
}

static inline bl_value widen(const void *data, int width, size_t row) {
    bl_value value;
    switch (width) {
    case 0: return (bl_value)row;
    case 1: return (value = (bl_value)((const int8_t *)data)[row]) == BL_NIL8 ? BL_NIL : value;
    case 2: return (value = ((const int16_t *)data)[row]) == BL_NIL16 ? BL_NIL : value;
    case 4: return (value = ((const int32_t *)data)[row]) == BL_NIL32 ? BL_NIL : value;
    default: return ((const int64_t *)data)[row];
    }
}

/* Compiles the loop once for each width. */
// clang-format off
#define FOR_EACH_WIDTH(column, loop)              \
    switch ((column)->width) {                    \
    case 0: { enum { WIDTH = 0 }; loop; break; }  \
    case 1: { enum { WIDTH = 1 }; loop; break; }  \
    case 2: { enum { WIDTH = 2 }; loop; break; }  \
    case 4: { enum { WIDTH = 4 }; loop; break; }  \
    default: { enum { WIDTH = 8 }; loop; break; } \
    }
// clang-format on

/* out[i] = column[rows[i]]. The two arrays may be the same. */
static void gather(const bl_column *column, const bl_value *rows, size_t count, bl_value *out) {
    if (column->index) {
        gather(column->index, rows, count, out);
        gather(column->source, out, count, out);
        return;
    }
    const void *data = column->data;
    if (column->width == BL_PACKED) {
        bl_packed_gather(data, rows, count, out);
        return;
    }
    FOR_EACH_WIDTH(column, for (size_t i = 0; i < count; i++) out[i] =
                               rows[i] == BL_NIL ? BL_NIL : widen(data, WIDTH, (size_t)rows[i]))
}

BL_VECTORISED static void load_stored(const bl_column *column, const bl_batch *batch,
                                      bl_value *restrict out) {
    const void *data = column->data;
    const uint32_t *rows = batch->rows;
    size_t first = batch->first, count = batch->count;
    if (rows) {
        FOR_EACH_WIDTH(column,
                       for (size_t i = 0; i < count; i++) out[i] = widen(data, WIDTH, rows[i]))
    } else {
        FOR_EACH_WIDTH(column,
                       for (size_t i = 0; i < count; i++) out[i] = widen(data, WIDTH, first + i))
    }
}

const bl_value *bl_column_load(const bl_column *column, const bl_batch *batch, bl_value *scratch) {
    if (column->index)
        gather(column->source, bl_column_load(column->index, batch, scratch), batch->count,
               scratch);
    else if (!batch->rows && column->width == sizeof(bl_value))
        return (const bl_value *)column->data + batch->first;
    else if (column->width == BL_PACKED)
        bl_packed_load(column->data, batch, scratch);
    else
        load_stored(column, batch, scratch);
    return scratch;
}

bl_value bl_column_get(const bl_column *column, size_t row) {
    if (column->width == BL_PACKED) return bl_packed_get(column->data, row);
    if (!column->index) return widen(column->data, column->width, row);
    bl_value index = bl_column_get(column->index, row);
    return index == BL_NIL ? BL_NIL : bl_column_get(column->source, (size_t)index);
}
