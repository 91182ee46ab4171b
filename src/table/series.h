/* Queries for long series of measurements, whose results are packed columns. They fill `out` as
 * those of query.h do. */
#ifndef BL_TABLE_SERIES_H
#define BL_TABLE_SERIES_H

#include "table/query.h"

/* The same result as bl_query_select. */
bool bl_series_select(const bl_table *table, const char *columns, bl_host *host, bl_table *out);

/* The next two take a table that has every row of its store in order, as a select gives, and a
 * column of that store. */

/* Adds the references `before` and `after`, to the nearest rows in which `column` has another
 * value, and not nil. Without a column, they are to the rows on either side. */
bool bl_series_link(const bl_table *table, const bl_column *column, bl_host *host, bl_table *out);

/* Adds `ts`, the sum of a column of integers over the rows before. */
bool bl_series_lay_out(const bl_table *table, const bl_column *lengths, bl_host *host,
                       bl_table *out);

static inline bool bl_table_has_all_rows(const bl_table *table) {
    return !table->list && table->count == table->store->rows;
}

#endif
