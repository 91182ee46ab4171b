#include "table/stop.h"

#include "table/operators.h"

static const bl_column *integers(const bl_store *store, const char *name) {
    const bl_column *column = bl_store_column(store, name);
    return column && column->kind.type == BL_INTEGER ? column : NULL;
}

static void add_columns(const bl_column *ts, const bl_column *dur, const bl_batch *batch,
                        bl_value *out) {
    bl_value ts_scratch[BL_BATCH], dur_scratch[BL_BATCH];
    bl_operate(BL_OP_ADD, (bl_vector){BL_INTEGER, bl_column_load(ts, batch, ts_scratch)},
               (bl_vector){BL_INTEGER, bl_column_load(dur, batch, dur_scratch)}, batch->count, NULL,
               out);
}

bool bl_table_has_stop(const bl_table *table) {
    const bl_column *stop = integers(table->store, "stop"), *ts = integers(table->store, "ts"),
                    *dur = integers(table->store, "dur");
    if (!stop || !ts || !dur) return false;
    bl_value sums[BL_BATCH], scratch[BL_BATCH];
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, table); bl_cursor_next(&cursor);) {
        add_columns(ts, dur, &cursor.batch, sums);
        if (memcmp(sums, bl_column_load(stop, &cursor.batch, scratch),
                   cursor.batch.count * sizeof *sums) != 0)
            return false;
    }
    return true;
}

void bl_store_update_stop(bl_store *store) {
    const bl_column *ts = integers(store, "ts"), *dur = integers(store, "dur");
    if (!ts || !dur) return;
    bl_column *stop = bl_column_new(ts->kind, sizeof(bl_value), store->rows);
    bl_table all = bl_table_of(store);
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, &all); stop && bl_cursor_next(&cursor);)
        add_columns(ts, dur, &cursor.batch, (bl_value *)stop->data + cursor.done);
    bl_store_put(store, "stop", NULL, stop);
}
