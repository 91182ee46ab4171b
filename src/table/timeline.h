/* Finds a time range in a store whose rows are in order of `ts`, without reading the other rows.
 * The index for this is built on first use, and kept with the store. */
#ifndef BL_TABLE_TIMELINE_H
#define BL_TABLE_TIMELINE_H

#include "table/table.h"

/* Where a span ends, for deciding what it overlaps. An event counts as one nanosecond long. */
static inline int64_t bl_span_end(int64_t ts, bl_value dur) {
    int64_t reach;
    return __builtin_add_overflow(ts, dur == BL_NIL || dur < 1 ? 1 : dur, &reach) ? INT64_MAX
                                                                                  : reach;
}

/* Whether the table's rows are in order of an integer `ts`. The two functions below need that. */
bool bl_table_is_in_time_order(const bl_table *table);

/* The first row of the store whose `ts` is nil or at least this; else the number of rows. */
size_t bl_timeline_bisect(const bl_store *store, int64_t ts);

/* The rows that may overlap the range: all that do, and a few that do not. */
bool bl_timeline_window(const bl_table *table, int64_t from, int64_t to, bl_table *out);

#endif
