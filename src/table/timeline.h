/* Finding a stretch of time in a store whose rows are in order of `ts`, without reading the rest.
 * The index behind this is built on first use, and kept with the store. */
#ifndef BL_TABLE_TIMELINE_H
#define BL_TABLE_TIMELINE_H

#include "table/table.h"

/* Where a span ends, for deciding what it overlaps: an event takes up its own nanosecond. */
static inline int64_t bl_span_reach(int64_t ts, bl_value dur) {
    int64_t reach;
    return __builtin_add_overflow(ts, dur == BL_NIL || dur < 1 ? 1 : dur, &reach) ? INT64_MAX
                                                                                  : reach;
}

/* Whether the table's rows are known to rise by an integer `ts`. The two functions below need that.
 */
bool bl_timeline_covers(const bl_table *table);

/* The first row of the store whose `ts` is at least this, or nil. */
size_t bl_timeline_bisect(const bl_store *store, int64_t ts);

/* The rows that may overlap the stretch: all that do, and few that do not. */
bool bl_timeline_window(const bl_table *table, int64_t from, int64_t to, bl_table *out);

#endif
