/* benchlab.core.pace: splits a stream of frames into scenes, finds their typical frame times, and
 * merges generated frames into rendered ones. */
#include "trace/pace.h"
#include "bind/table/binding.h"

static double limit_named(lua_State *L, const char *name) {
    lua_getfield(L, 2, name);
    double limit = luaL_checknumber(L, -1);
    lua_pop(L, 1);
    return limit;
}

static const bl_column *time_column(lua_State *L, const bl_table *frames, const char *name) {
    const bl_column *column = bl_store_column(frames->store, name);
    luaL_argcheck(L, column && (column->kind.type == BL_INTEGER || !frames->count), 1,
                  "frames need whole numbers in ts and dur");
    return column;
}

static bl_value *put(bl_store *store, const char *name, bl_unit unit) {
    return bl_store_put_new(store, name, (bl_kind){BL_INTEGER, unit, NULL});
}

static bl_value to_time(double time) {
    return time < 0x1p62 ? (bl_value)time : BL_NIL;
}

static bl_store *slices_to_store(const bl_pace *pace, bl_table *frames, const bl_column *starts) {
    bl_store *store = bl_store_new(pace->slices.count);
    bl_value *ts = put(store, "ts", BL_MOMENT), *typical = put(store, "typical", BL_TIME),
             *limit = put(store, "limit", BL_TIME), *scene = put(store, "scene", BL_PLAIN),
             *kind = put(store, "kind", BL_PLAIN);
    for (size_t i = 0; ts && typical && limit && scene && kind && i < store->rows; i++) {
        const bl_pace_slice *slice = &pace->slices.items[i];
        ts[i] = bl_column_get(starts, bl_table_row(frames, slice->first));
        typical[i] = to_time(slice->typical);
        limit[i] = to_time(slice->limit);
        scene[i] = (bl_value)slice->scene + 1;
        kind[i] = pace->scenes.items[slice->scene].kind + 1;
    }
    return bl_store_finish(store);
}

#define LONGEST ((int64_t)1 << 60)

static int64_t clamp_length(bl_value length) {
    return BL_MAX(BL_MIN(length, LONGEST), 1);
}

static int64_t *load_lengths(const bl_table *frames, const bl_column *column) {
    int64_t *lengths = bl_alloc(frames->count, sizeof *lengths);
    bl_value scratch[BL_BATCH];
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, frames); lengths && bl_cursor_next(&cursor);) {
        const bl_value *values = bl_column_load(column, &cursor.batch, scratch);
        for (size_t i = 0; i < cursor.batch.count; i++)
            lengths[cursor.done + i] = clamp_length(values[i]);
    }
    return lengths;
}

static int find_slices(lua_State *L) {
    bl_table *frames = bl_check_table(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    const bl_column *ts = time_column(L, frames, "ts"), *dur = time_column(L, frames, "dur");
    const bl_pace_limits limits = {limit_named(L, "hitch_factor"),  limit_named(L, "hitch_excess"),
                                   limit_named(L, "hitch_spreads"), limit_named(L, "scene_factor"),
                                   limit_named(L, "long_frame"),    limit_named(L, "loading_time"),
                                   limit_named(L, "pause_time")};
    bl_table *out = &bl_push_table(L)->table;
    bl_pace pace = {0};
    int64_t *lengths = load_lengths(frames, dur);
    if (lengths && bl_pace_find(&pace, lengths, frames->count, &limits))
        *out = bl_table_of(slices_to_store(&pace, frames, ts));
    bl_free(lengths);
    bl_pace_free(&pace);
    return out->store ? 1 : luaL_error(L, "out of memory");
}

/* Adds each frame's length to the latest kept frame at or before it. Both tables are in order, so
 * one pass is enough. */
static void sum_into_kept(bl_table *frames, const bl_column *dur, bl_table *kept, bl_value *totals,
                          int8_t *counts) {
    bl_value scratch[BL_BATCH];
    bl_cursor cursor;
    size_t next = 0;
    for (bl_cursor_start(&cursor, frames); bl_cursor_next(&cursor);) {
        const bl_value *lengths = bl_column_load(dur, &cursor.batch, scratch);
        for (size_t i = 0; i < cursor.batch.count; i++) {
            next +=
                next < kept->count && bl_table_row(kept, next) == bl_batch_row(&cursor.batch, i);
            if (!next) continue;
            totals[next - 1] = BL_MIN(totals[next - 1] + clamp_length(lengths[i]), LONGEST);
            counts[next - 1] = (int8_t)BL_MIN(counts[next - 1] + 1, BL_NIL8 - 1);
        }
    }
}

static int merge_frames(lua_State *L) {
    bl_table *frames = bl_check_table(L, 1), *kept = bl_check_table(L, 2);
    luaL_argcheck(L, kept->store == frames->store, 2, "these are not some of the frames");
    const bl_column *dur = time_column(L, frames, "dur");
    bl_table *out = &bl_push_table(L)->table;
    bl_store *store = bl_table_to_store(kept);
    bl_value *totals = put(store, "dur", BL_TIME);
    bl_column *counts = bl_store_put(store, "presents", NULL,
                                     bl_column_new((bl_kind){.type = BL_INTEGER}, 1, kept->count));
    if (totals && counts) sum_into_kept(frames, dur, kept, totals, counts->data);
    *out = bl_table_of(bl_store_finish(store));
    return out->store ? 1 : luaL_error(L, "out of memory");
}

BL_MODULE(pace) {
    static const luaL_Reg functions[] = {{"slices", find_slices}, {"merge", merge_frames}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
