/* join and asof: each row gains a reference to at most one row of the other table. */
#include "base/order.h"
#include "table/join_index.h"

static int32_t latest_at(const bl_join_row *rows, size_t count, int64_t ts) {
    size_t low = 0;
    BL_BISECT(low, ts == BL_NIL ? 0 : count, rows[middle].ts <= ts);
    return low ? (int32_t)rows[low - 1].row : BL_NIL32;
}

static bool match(bl_join_index *index, const bl_table *left, bl_host *host, int32_t *matches) {
    uint32_t keys[BL_BATCH];
    bl_value scratch[BL_BATCH];
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, left); bl_cursor_next(&cursor);) {
        if (!bl_join_index_keys(index, &cursor.batch, host, keys)) return false;
        const bl_value *times =
            index->ts ? bl_column_load(index->ts, &cursor.batch, scratch) : NULL;
        for (size_t i = 0; i < cursor.batch.count; i++) {
            size_t key = BL_MIN(keys[i], index->key_count), first = index->starts[key];
            size_t count = key < index->key_count ? index->starts[key + 1] - first : 0;
            if (!times && count > 1)
                return bl_fail(
                    &host->error,
                    "row %zu has %zu matches, and join allows one: group the other table first",
                    cursor.done + i + 1, count);
            matches[cursor.done + i] = latest_at(index->rows + first, count, times ? times[i] : 0);
        }
    }
    return true;
}

static bool join(const bl_table *left, const bl_table *right, const bl_join *how, bool timed,
                 bl_host *host, bl_table *out) {
    bl_join_index index;
    bool done = bl_join_index_open(&index, left, right, how, timed, host);
    if (done) {
        bl_store *store = bl_table_to_store(left);
        bl_kind kind = {BL_REFERENCE, BL_PLAIN, right->store};
        bl_column *matches =
            bl_store_put(store, how->as, NULL, bl_column_new(kind, sizeof(int32_t), left->count));
        done = bl_query_result(store, host, out) && match(&index, left, host, matches->data);
    }
    bl_join_index_free(&index);
    return done;
}

bool bl_query_join(const bl_table *left, const bl_table *right, const bl_join *how, bl_host *host,
                   bl_table *out) {
    return join(left, right, how, false, host, out);
}

bool bl_query_asof(const bl_table *left, const bl_table *right, const bl_join *how, bl_host *host,
                   bl_table *out) {
    return join(left, right, how, true, host, out);
}
