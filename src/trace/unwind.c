/* tr:unwind: a row for each frame of each row's stack. */
#include "trace/labels.h"
#include "trace/trace.h"

typedef struct {
    bl_column *source, *location, *depth, *repeated;
} frame_columns;

static size_t count_frames(const bl_table *rows, const bl_column *stack) {
    const bl_column *depths = bl_store_column(stack->kind.target, "depth");
    size_t total = 0;
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, rows); bl_cursor_next(&cursor);) {
        for (size_t i = 0; i < cursor.batch.count; i++) {
            bl_value row = bl_column_get(stack, bl_batch_row(&cursor.batch, i));
            if (row != BL_NIL) total += (size_t)bl_column_get(depths, (size_t)row);
        }
    }
    return total;
}

static size_t add_frames(const frame_columns *out, size_t first, uint32_t source,
                         const bl_store *stacks, size_t stack, const int32_t *symbol_of) {
    int32_t *locations = (int32_t *)out->location->data + first, symbols[2 * BL_DEEPEST_STACK];
    size_t depth = bl_stack_locations(stacks, stack, locations);
    for (size_t i = 0; i < depth; i++) {
        bool repeated = false;
        symbols[i] = symbol_of[locations[i]];
        for (size_t inner = 0; inner < i; inner++) repeated |= symbols[inner] == symbols[i];
        ((uint32_t *)out->source->data)[first + i] = source;
        ((int16_t *)out->depth->data)[first + i] = (int16_t)i;
        ((int8_t *)out->repeated->data)[first + i] = (int8_t)repeated;
    }
    return depth;
}

static void fill(const frame_columns *out, const bl_table *rows, const bl_column *stack,
                 const bl_store *locations) {
    const int32_t *symbol_of = bl_store_column(locations, "symbol")->data;
    size_t filled = 0;
    bl_cursor cursor;
    for (bl_cursor_start(&cursor, rows); bl_cursor_next(&cursor);) {
        for (size_t i = 0; i < cursor.batch.count; i++) {
            size_t source = bl_batch_row(&cursor.batch, i);
            bl_value row = bl_column_get(stack, source);
            if (row != BL_NIL)
                filled += add_frames(out, filled, (uint32_t)source, stack->kind.target, (size_t)row,
                                     symbol_of);
        }
    }
}

bl_store *bl_trace_unwind(const bl_trace *trace, const bl_table *rows, bl_error *error) {
    static const char *const located[] = {"address", "module", "symbol"};
    const bl_column *stack = bl_store_column(rows->store, "stack");
    if (!stack || stack->kind.target != trace->tables[BL_STACKS])
        return bl_error_set(error, "unwind needs a column 'stack' from this trace"), NULL;

    size_t total = count_frames(rows, stack);
    const bl_kind number = {.type = BL_INTEGER};
    frame_columns out = {bl_column_new(number, 4, total), bl_column_new(number, 4, total),
                         bl_column_new(number, 2, total),
                         bl_column_new((bl_kind){.type = BL_BOOLEAN}, 1, total)};
    const bl_store *locations = trace->tables[BL_LOCATIONS];
    if (out.source && out.location && out.depth && out.repeated) fill(&out, rows, stack, locations);

    bl_store *store = bl_store_gather(rows->store, out.source, total);
    for (size_t i = 0; i < BL_COUNT(located); i++) {
        const bl_field *field = bl_store_field(locations, located[i]);
        bl_store_put(store, field->name, field->help,
                     bl_column_lookup(out.location, field->column));
    }
    bl_store_put(store, "depth", "0 for the innermost frame, 1 for its caller", out.depth);
    bl_store_put(store, "repeated", "this function is also further in, as in a recursion",
                 out.repeated);
    bl_column_release(out.source);
    bl_column_release(out.location);
    if (!(store = bl_store_finish(store))) bl_out_of_memory(error);
    return store;
}
