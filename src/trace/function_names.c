/* Names the functions of a finished trace. Every table looks its symbols up in the locations. */
#include "trace/trace.h"

#include "symbols/demangle.h"

bool bl_trace_name_functions(const bl_trace *trace, bl_table *locations, const bl_symbols *symbols,
                             bl_pool *pool) {
    const bl_store *store = trace->tables[BL_LOCATIONS];
    int32_t *names = bl_store_column(store, "symbol")->data;
    bl_buffer text = {0};
    for (size_t i = 0; i < locations->count && !text.failed; i++) {
        size_t row = bl_table_row(locations, i);
        bl_value image = bl_store_cell(store, "image", row);
        if (image == BL_NIL) continue;
        uint64_t base = (uint64_t)bl_store_cell(trace->tables[BL_MODULES], "base", (size_t)image);
        const char *function =
            bl_symbols_find(symbols, (uint64_t)bl_store_cell(store, "address", row) - base);
        if (!function) continue;
        bl_string module = bl_pool_get(pool, bl_store_cell(store, "module", row));
        text.bytes.count = 0;
        bl_buffer_add(&text, module.bytes, module.length);
        bl_buffer_add_string(&text, "!");
        char plain[BL_LONGEST_SYMBOL];
        bl_buffer_add(&text, plain, bl_demangle(function, plain));
        int32_t name = text.failed ? -1 : bl_pool_intern(pool, text.bytes.items, text.bytes.count);
        text.failed = name < 0;
        if (name >= 0) names[row] = name;
    }
    bl_array_free(&text.bytes);
    return !text.failed;
}
