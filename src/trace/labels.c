#include "trace/labels.h"

#include "trace/events.h"

static void add_pooled(bl_buffer *out, const bl_pool *pool, bl_value string) {
    bl_buffer_add(out, bl_pool_get(pool, string).bytes, bl_pool_get(pool, string).length);
}

/* "game.exe (4120)", or "pid 4120" if it has no name. */
static void add_named(bl_buffer *out, const bl_pool *pool, bl_value name, const char *noun,
                      bl_value id) {
    if (name != BL_NIL) add_pooled(out, pool, name);
    if (id == BL_NIL) return;
    bl_buffer_add_string(out, name != BL_NIL ? " (" : noun);
    bl_buffer_add_decimal(out, id);
    if (name != BL_NIL) bl_buffer_add_string(out, ")");
}

static void label_process(const bl_store *store, size_t row, const bl_pool *pool, bl_buffer *out) {
    add_named(out, pool, bl_store_cell(store, "name", row), "pid ",
              bl_store_cell(store, "pid", row));
}

/* "game.exe/Render (4124)", or "game.exe/tid 4124". */
static void label_thread(const bl_store *store, size_t row, const bl_pool *pool, bl_buffer *out) {
    const bl_column *process = bl_store_column(store, "process");
    bl_value owner =
        bl_store_cell(process->kind.target, "name", (size_t)bl_column_get(process, row));
    bl_value tid = bl_store_cell(store, "tid", row);
    if (owner != BL_NIL && tid) {
        add_pooled(out, pool, owner);
        bl_buffer_add_string(out, "/");
    }
    add_named(out, pool, bl_store_cell(store, "name", row), "tid ", tid ? tid : BL_NIL);
}

size_t bl_stack_locations(const bl_store *stacks, size_t row, int32_t *locations) {
    const bl_stack_details *details = stacks->details;
    bl_value halves[] = {bl_column_get(details->inner, row), bl_column_get(details->outer, row)};
    size_t depth = 0;
    for (size_t i = 0; i < BL_COUNT(halves); i++) {
        if (halves[i] == BL_NIL) continue;
        bl_string half = bl_pool_get(&details->halves, halves[i]);
        memcpy(locations + depth, half.bytes, half.length);
        depth += half.length / sizeof *locations;
    }
    return depth;
}

/* "callee < caller < its caller". */
static void label_stack(const bl_store *store, size_t row, const bl_pool *pool, bl_buffer *out) {
    const bl_column *symbols =
        bl_store_column(((bl_stack_details *)store->details)->locations, "symbol");
    int32_t locations[2 * BL_DEEPEST_STACK];
    for (size_t i = 0, depth = bl_stack_locations(store, row, locations); i < depth; i++) {
        if (i) bl_buffer_add_string(out, " < ");
        add_pooled(out, pool, bl_column_get(symbols, (size_t)locations[i]));
    }
}

static void free_stack_details(void *pointer) {
    bl_stack_details *details = pointer;
    bl_pool_free(&details->halves);
    bl_column_release(details->inner);
    bl_column_release(details->outer);
    bl_store_release(details->locations);
    bl_free(details);
}

const bl_store_class bl_process_class = {label_process, NULL},
                     bl_thread_class = {label_thread, NULL},
                     bl_stack_class = {label_stack, free_stack_details};
