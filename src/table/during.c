/* during: a row for each overlap of a left row with a right span. The left rows are swept in order
 * of time, so each key keeps only a place in its spans, and those of them that are still open. */
#include "table/join_index.h"
#include "table/stop.h"
#include "table/timeline.h"

typedef struct {
    uint32_t open, unseen; /* spans from `open` up to `unseen` have begun and may not have ended */
} progress;

typedef struct {
    bl_pairing pairing;
    progress *progress; /* one a key */
    bool refers;
    size_t most_rows; /* spans that all overlap one another would fill any memory */
    BL_ARRAY(uint32_t) left_rows, right_rows;
    BL_ARRAY(bl_value) starts, lengths;
} sweep;

static bool emit(sweep *s, size_t row, int64_t ts, bl_value dur, const bl_partner *span) {
    if (!bl_array_add(&s->left_rows, (uint32_t)row) ||
        (s->refers && !bl_array_add(&s->right_rows, span->row)))
        return false;
    if (!s->pairing.dur) return true;
    int64_t start = BL_MAX(ts, span->ts);
    int64_t end = BL_MIN(bl_span_reach(ts, dur), bl_span_reach(span->ts, span->dur));
    bool is_point = dur < 1 || span->dur < 1 || span->dur == BL_NIL;
    return bl_array_add(&s->starts, start) && bl_array_add(&s->lengths, dur == BL_NIL ? BL_NIL
                                                                        : is_point    ? 0
                                                                                   : end - start);
}

static bool overlap(sweep *s, size_t row, uint32_t key, int64_t ts, bl_value dur) {
    bl_partner *spans = s->pairing.partners;
    progress *at = &s->progress[key];
    uint32_t end = s->pairing.starts[key + 1];
    while (at->unseen < end && spans[at->unseen].ts <= ts) at->unseen++;

    /* Spans that have ended are dropped by moving the open ones up against the unseen. */
    uint32_t open = at->unseen;
    for (uint32_t i = at->unseen; i-- > at->open;)
        if (bl_span_reach(spans[i].ts, spans[i].dur) > ts) spans[--open] = spans[i];
    at->open = open;

    for (int64_t reach = bl_span_reach(ts, dur); open < end && spans[open].ts < reach; open++)
        if (!emit(s, row, ts, dur, &spans[open])) return false;
    return s->left_rows.count <= s->most_rows;
}

/* The left rows that could overlap any span, in order of time. */
static bool candidates(const bl_pairing *pairing, const bl_table *left, bl_host *host,
                       bl_table *out) {
    if (bl_timeline_covers(left)) {
        int64_t from = INT64_MAX, to = INT64_MIN;
        for (size_t i = 0; i < pairing->starts[pairing->key_count]; i++) {
            const bl_partner *span = &pairing->partners[i];
            from = BL_MIN(from, span->ts);
            to = BL_MAX(to, bl_span_reach(span->ts, span->dur));
        }
        return bl_timeline_window(left, from, to, out) || bl_out_of_memory(&host->error);
    }
    bl_program by_time;
    bool done = bl_program_parse(&by_time, "ts", BL_SORT_KEYS, left->store, host) &&
                bl_query_sort(left, &by_time, SIZE_MAX, host, out);
    bl_program_free(&by_time);
    return done;
}

static bool sweep_rows(sweep *s, const bl_table *rows, bl_host *host) {
    bl_pairing *pairing = &s->pairing;
    s->progress = bl_alloc(pairing->key_count, sizeof *s->progress);
    /* Most rows overlap once. Room that stays unused is never touched. */
    size_t likely = rows->count + 1, spans = pairing->dur ? likely : 0;
    if (!s->progress || !bl_array_reserve(&s->left_rows, likely) ||
        !bl_array_reserve(&s->right_rows, s->refers ? likely : 0) ||
        !bl_array_reserve(&s->starts, spans) || !bl_array_reserve(&s->lengths, spans))
        return bl_out_of_memory(&host->error);
    for (size_t key = 0; key < pairing->key_count; key++)
        s->progress[key] = (progress){pairing->starts[key], pairing->starts[key]};

    uint32_t keys[BL_BATCH];
    bl_value ts_scratch[BL_BATCH], dur_scratch[BL_BATCH];
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, rows); bl_cursor_next(&cursor);) {
        const bl_batch *batch = &cursor.batch;
        if (!bl_pairing_keys(pairing, batch, host, keys)) return false;
        const bl_value *ts = bl_column_load(pairing->ts, batch, ts_scratch);
        const bl_value *dur =
            pairing->dur ? bl_column_load(pairing->dur, batch, dur_scratch) : NULL;
        for (size_t i = 0; i < batch->count; i++)
            if (keys[i] < pairing->key_count && ts[i] != BL_NIL &&
                !overlap(s, bl_batch_row(batch, i), keys[i], ts[i], dur ? dur[i] : 0))
                return s->left_rows.count > s->most_rows
                           ? bl_fail(&host->error,
                                     "over %zu overlaps: narrow the tables, or give 'on'",
                                     s->most_rows)
                           : bl_out_of_memory(&host->error);
    }
    return true;
}

/* Moves an array's items into a new column. */
#define TO_COLUMN(array, kind) \
    bl_column_adopt(kind, sizeof *(array).items, take_items((void **)&(array).items))

static void *take_items(void **items) {
    void *taken;
    memcpy(&taken, items, sizeof taken);
    memset(items, 0, sizeof taken);
    return taken;
}

static bl_store *assemble(sweep *s, const bl_table *left, const bl_table *right, const char *as) {
    bl_column *index = TO_COLUMN(s->left_rows, ((bl_kind){.type = BL_INTEGER}));
    bl_store *store = bl_store_gather(left->store, index, s->left_rows.count);
    bl_column_release(index);
    if (store && s->pairing.dur) {
        bl_table unclipped = bl_table_of(store);
        bool has_stop = bl_table_has_stop(&unclipped);
        bl_store_put(store, "ts", "start of the overlap",
                     TO_COLUMN(s->starts, s->pairing.ts->kind));
        bl_store_put(store, "dur", "length of the overlap",
                     TO_COLUMN(s->lengths, s->pairing.dur->kind));
        if (has_stop) bl_store_update_stop(store);
    }
    if (as)
        bl_store_put(store, as, NULL,
                     TO_COLUMN(s->right_rows, ((bl_kind){BL_REFERENCE, BL_PLAIN, right->store})));
    return store;
}

/* The events in one span are a range of rows, which needs no sweep and no new columns. */
static bool is_range(const sweep *s, const bl_table *left) {
    const bl_pairing *pairing = &s->pairing;
    return !pairing->dur && !s->refers && !pairing->left_keys.items.count &&
           pairing->starts[pairing->key_count] == 1 && !left->bits && bl_timeline_covers(left);
}

static bool take_range(const bl_partner *span, const bl_table *left, bl_table *out) {
    size_t end = bl_timeline_bisect(left->store, bl_span_reach(span->ts, span->dur));
    size_t first = bl_timeline_bisect(left->store, span->ts);
    first = BL_MAX(first, left->first);
    end = BL_MAX(BL_MIN(end, left->end), first);
    *out = bl_table_range(left->store, first, end);
    return true;
}

bool bl_query_during(const bl_table *left, const bl_table *right, const bl_join *how, bl_host *host,
                     bl_table *out) {
    sweep s = {.refers = how->as != NULL,
               .most_rows =
                   BL_MIN((1U << 23) + 64 * (left->count + right->count), BL_MOST_ROWS / 2)};
    bl_table rows = {0};
    bool done = bl_pairing_open(&s.pairing, left, right, how, true, host) &&
                (is_range(&s, left)
                     ? take_range(s.pairing.partners, left, out)
                     : candidates(&s.pairing, left, host, &rows) && sweep_rows(&s, &rows, host) &&
                           bl_query_result(assemble(&s, left, right, how->as), host, out));
    bl_table_free(&rows);
    bl_pairing_free(&s.pairing);
    bl_free(s.progress);
    bl_array_free(&s.left_rows);
    bl_array_free(&s.right_rows);
    bl_array_free(&s.starts);
    bl_array_free(&s.lengths);
    return done;
}
