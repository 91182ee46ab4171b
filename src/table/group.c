/* group: one pass numbers each row's group and feeds the aggregates. Groups keep the order in which
 * they first appear. */
#include "table/aggregate.h"
#include "table/keys.h"
#include "table/query.h"

typedef struct {
    bl_program keys, outputs;
    bl_keys numbering;
    bl_values key_values[BL_MOST_ITEMS];
    bl_aggregate *aggregates;
} grouping;

static bool note_new_groups(grouping *g, const bl_value **values, const uint32_t *groups) {
    for (size_t k = 0; k < g->keys.items.count; k++) {
        bl_values *noted = &g->key_values[k];
        for (size_t i = 0; noted->count < g->numbering.count; i++)
            if (groups[i] == noted->count && !bl_array_add(noted, values[k][i])) return false;
    }
    return true;
}

static bool scan(grouping *g, const bl_table *table, bl_host *host) {
    size_t count = g->outputs.aggregates.count;
    if (!(g->aggregates = bl_alloc(count, sizeof *g->aggregates)))
        return bl_out_of_memory(&host->error);
    for (size_t a = 0; a < count; a++) {
        g->aggregates[a].node = g->outputs.aggregates.items[a];
        for (size_t earlier = 0; earlier < a; earlier++)
            bl_aggregate_share(&g->aggregates[a], &g->aggregates[earlier]);
    }

    const bl_value *values[BL_MOST_ITEMS];
    uint32_t groups[BL_BATCH];
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, table); bl_cursor_next(&cursor);) {
        if (!bl_keys_number(&g->numbering, &g->keys, &cursor.batch, host, values, groups))
            return false;
        if (!note_new_groups(g, values, groups)) return bl_out_of_memory(&host->error);
        for (size_t a = 0; a < count; a++)
            if (!bl_aggregate_add(&g->aggregates[a], &g->outputs, &cursor.batch, groups,
                                  g->numbering.count, host))
                return false;
    }
    return true;
}

static bool collect(grouping *g, const bl_table *table, bl_host *host, bl_table *out) {
    size_t rows = g->keys.items.count ? g->numbering.count : 1;
    for (size_t a = 0; a < g->outputs.aggregates.count; a++)
        if (!bl_aggregate_finish(&g->aggregates[a], &g->outputs, rows, !table->count, host))
            return false;
    if (!bl_query_result(bl_store_new(rows), host, out)) return false;

    for (size_t k = 0; k < g->keys.items.count; k++) {
        const bl_item *key = &g->keys.items.items[k];
        bl_value *values = rows ? g->key_values[k].items : bl_alloc(0, sizeof *values);
        g->key_values[k] = (bl_values){0};
        bl_store_put(out->store, key->name, key->node->help,
                     bl_column_adopt(key->node->kind, sizeof *values, values));
    }
    for (size_t i = 0; i < g->outputs.items.count; i++) {
        const bl_item *output = &g->outputs.items.items[i];
        bl_column *column = output->node->column
                                ? bl_column_retain(output->node->column)
                                : bl_node_materialize(&g->outputs, output->node, out, host);
        if (!column) return false;
        bl_store_put(out->store, output->name, NULL, column);
    }
    return !out->store->failed || bl_out_of_memory(&host->error);
}

bool bl_query_group(const bl_table *table, const char *keys, const char *aggregates, bl_host *host,
                    bl_table *out) {
    grouping g = {0};
    bool done = bl_program_parse(&g.keys, keys, BL_KEYS, table->store, host) &&
                bl_program_parse(&g.outputs, aggregates, BL_AGGREGATES, table->store, host) &&
                scan(&g, table, host) && collect(&g, table, host, out);
    for (size_t a = 0; g.aggregates && a < g.outputs.aggregates.count; a++)
        bl_aggregate_free(&g.aggregates[a]);
    for (size_t k = 0; k < g.keys.items.count; k++) bl_array_free(&g.key_values[k]);
    bl_free(g.aggregates);
    bl_keys_free(&g.numbering);
    bl_program_free(&g.keys);
    bl_program_free(&g.outputs);
    return done;
}
