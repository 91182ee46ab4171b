/* The operations of a query. Each leaves its input as it was and fills `out`, which starts zeroed
 * and is to be freed even after a failure. docs/queries.md says what they mean. */
#ifndef BL_TABLE_QUERY_H
#define BL_TABLE_QUERY_H

#include "table/expression.h"

bool bl_query_where(const bl_table *table, const char *test, bl_host *host, bl_table *out);
bool bl_query_select(const bl_table *table, const char *columns, bl_host *host, bl_table *out);
bool bl_query_group(const bl_table *table, const char *keys, const char *aggregates, bl_host *host,
                    bl_table *out);

/* The first `limit` rows in the order of `keys`, which were parsed as BL_SORT_KEYS. */
bool bl_query_sort(const bl_table *table, const bl_program *keys, size_t limit, bl_host *host,
                   bl_table *out);

typedef struct {
    const char *as;                     /* the new reference column, or NULL for none; pooled */
    const char *left_keys, *right_keys; /* "" when any two rows may match */
} bl_join;

typedef bool bl_joiner(const bl_table *left, const bl_table *right, const bl_join *how,
                       bl_host *host, bl_table *out);

bl_joiner bl_query_join, bl_query_asof, bl_query_during;

/* Makes `out` a table of all rows of a store, which it takes over. Fails if the store ran out of
 * memory. */
static inline bool bl_query_result(bl_store *store, bl_host *host, bl_table *out) {
    *out = bl_table_of(bl_store_finish(store));
    return out->store || bl_out_of_memory(&host->error);
}

#endif
