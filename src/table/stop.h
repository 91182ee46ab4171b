/* A table of spans may have a column `stop` that holds `ts + dur`. An operation that clips
 * them asks beforehand whether it has, and if so computes it again afterwards. */
#ifndef BL_TABLE_STOP_H
#define BL_TABLE_STOP_H

#include "table/table.h"

/* Whether `stop` is `ts + dur` in every row. A `stop` that means something else is left alone. */
bool bl_table_has_stop(const bl_table *table);

/* Replaces `stop` by `ts + dur`, if those are columns of integers. Fails as bl_store_put does. */
void bl_store_update_stop(bl_store *store);

#endif
