#include "table/series.h"

#include "table/packed.h"

static bl_column *compute(const bl_program *program, bl_node *node, const bl_table *table,
                          bl_host *host) {
    bl_packer packer = {.kind = node->kind};
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, table); bl_cursor_next(&cursor);) {
        const bl_value *values = bl_host_check_cancel(host)
                                     ? bl_node_evaluate(program, node, &cursor.batch, host)
                                     : NULL;
        if (!values) {
            bl_packer_free(&packer);
            return NULL;
        }
        packer.kind = node->kind;
        for (size_t i = 0; i < cursor.batch.count; i++) bl_packer_add(&packer, values[i]);
    }
    bl_column *column = bl_packer_finish(&packer);
    if (!column) bl_out_of_memory(&host->error);
    return column;
}

bool bl_series_select(const bl_table *table, const char *columns, bl_host *host, bl_table *out) {
    bl_program program;
    bool done = bl_program_parse(&program, columns, BL_COLUMNS, table->store, host) &&
                bl_query_result(bl_store_new(table->count), host, out);
    for (size_t i = 0; done && i < program.items.count; i++) {
        const bl_item *item = &program.items.items[i];
        bl_column *column = item->node->op == BL_OP_COLUMN && bl_table_has_all_rows(table)
                                ? bl_column_retain(item->node->column)
                                : compute(&program, item->node, table, host);
        done = column && (bl_store_put(out->store, item->name, item->node->help, column) ||
                          bl_out_of_memory(&host->error));
    }
    bl_program_free(&program);
    return done;
}

static bl_value value_at(const bl_column *column, size_t row) {
    return column ? bl_column_get(column, row) : (bl_value)row;
}

bool bl_series_link(const bl_table *table, const bl_column *column, bl_host *host, bl_table *out) {
    bl_packer before = {.kind = {BL_REFERENCE, BL_PLAIN, table->store}}, after = before;
    size_t rows = table->count;
    bl_value earlier = BL_NIL;
    /* A run of equal values, with any nils among them, has the same neighbours throughout. */
    for (size_t first = 0, end; first < rows; first = end) {
        bl_value value = value_at(column, first), last = value == BL_NIL ? BL_NIL : (bl_value)first;
        for (end = first + 1; end < rows; end++) {
            bl_value next = value_at(column, end);
            if (next != value && next != BL_NIL) break;
            if (next != BL_NIL) last = (bl_value)end;
        }
        for (size_t row = first; row < end; row++) {
            bl_packer_add(&before, earlier);
            bl_packer_add(&after, end < rows ? (bl_value)end : BL_NIL);
        }
        earlier = last;
    }
    bl_store *store = bl_table_to_store(table);
    bl_store_put(store, "before", NULL, bl_packer_finish(&before));
    bl_store_put(store, "after", NULL, bl_packer_finish(&after));
    return bl_query_result(store, host, out);
}

bool bl_series_lay_out(const bl_table *table, const bl_column *lengths, bl_host *host,
                       bl_table *out) {
    bl_packer starts = {.kind = {BL_INTEGER, BL_MOMENT, NULL}};
    uint64_t total = 0;
    for (size_t row = 0; row < table->count; row++) {
        bl_packer_add(&starts, (bl_value)total);
        bl_value length = bl_column_get(lengths, row);
        total += length == BL_NIL ? 0 : (uint64_t)length;
    }
    bl_store *store = bl_table_to_store(table);
    bl_store_put(store, "ts", NULL, bl_packer_finish(&starts));
    return bl_query_result(store, host, out);
}
