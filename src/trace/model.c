/* Grows and sorts the model's arrays, and turns them into tables, all driven by the schema. */
#include "trace/labels.h"
#include "trace/schema.h"

enum { MOST_COLUMNS = 16 };

static void *get_array(const bl_model *model, const bl_column_schema *column) {
    void *array;
    memcpy(&array, (const char *)model + column->offset, sizeof array);
    return array;
}

static void *swap_array(bl_model *model, const bl_column_schema *column, void *array) {
    void *old = get_array(model, column);
    memcpy((char *)model + column->offset, &array, sizeof array);
    return old;
}

bool bl_model_reserve(bl_model *model, bl_trace_table table, size_t more) {
    bl_row_count *size = &model->row_counts[table];
    if (more > BL_MOST_ROWS - size->count) return false;
    if (size->capacity && size->count + more <= size->capacity) return true;
    size_t capacity = BL_MAX(size->count + more, BL_MAX(2 * size->capacity, 16));
    for (const bl_column_schema *column = bl_schema[table].columns; column->name; column++) {
        if (!column->width) continue;
        void *grown = bl_alloc(capacity, (size_t)column->width);
        if (!grown) return false;
        void *old = swap_array(model, column, grown);
        if (old) memcpy(grown, old, size->count * (size_t)column->width);
        bl_free(old);
    }
    size->capacity = capacity;
    return true;
}

int32_t bl_model_add(bl_model *model, bl_trace_table table, size_t count) {
    if (!bl_model_reserve(model, table, count)) return -1;
    model->row_counts[table].count += count;
    return (int32_t)(model->row_counts[table].count - count);
}

static bool permute(char *values, size_t width, size_t first, const bl_keyed *order, size_t count) {
    char *sorted = bl_alloc(count, width);
    if (!sorted) return false;
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + i * width, values + order[i].value * width, width);
    memcpy(values + first * width, sorted, count * width);
    bl_free(sorted);
    return true;
}

enum { REMAP_ROWS = 1 << 16 }; /* in one task */

typedef struct {
    int32_t *references;
    size_t rows;
    const int32_t *new_rows; /* by old row */
} remap_job;

static bool remap(void *pointer, int worker, size_t task) {
    (void)worker;
    const remap_job job = *(remap_job *)pointer;
    for (size_t i = task * REMAP_ROWS, end = BL_MIN(i + REMAP_ROWS, job.rows); i < end; i++)
        if (job.references[i] != BL_NIL32) job.references[i] = job.new_rows[job.references[i]];
    return true;
}

static void remap_references(bl_model *model, bl_trace_table target, const int32_t *new_rows,
                             int workers) {
    for (int table = 0; table < BL_TRACE_TABLES; table++) {
        size_t rows = model->row_counts[table].count;
        for (const bl_column_schema *column = bl_schema[table].columns; column->name; column++)
            if (column->type == BL_REFERENCE && column->target == target)
                bl_thread_run(remap, &(remap_job){get_array(model, column), rows, new_rows},
                              (rows + REMAP_ROWS - 1) / REMAP_ROWS, workers);
    }
}

bool bl_model_sort(bl_model *model, bl_trace_table table, size_t first, bl_keyed *order,
                   int workers) {
    size_t rows = bl_model_rows(model, table), count = rows - first, in_place = 0;
    if (!bl_sort(order, count)) return false;
    while (in_place < count && order[in_place].value == first + in_place) in_place++;
    if (in_place == count) return true;

    for (const bl_column_schema *column = bl_schema[table].columns; column->name; column++)
        if (column->width &&
            !permute(get_array(model, column), (size_t)column->width, first, order, count))
            return false;
    int32_t *new_rows = bl_alloc(rows, sizeof *new_rows);
    if (!new_rows) return false;
    for (size_t row = 0; row < rows; row++)
        new_rows[row < first ? row : order[row - first].value] = (int32_t)row;
    remap_references(model, table, new_rows, workers);
    bl_free(new_rows);
    return true;
}

void bl_model_free(bl_model *model) {
    for (int table = 0; table < BL_TRACE_TABLES; table++)
        for (const bl_column_schema *column = bl_schema[table].columns; column->name; column++)
            if (column->width) bl_free(swap_array(model, column, NULL));
    bl_pool_free(&model->halves);
}

/* The strings for the codes 0 to 126. A code that has no word is shown as its number. */
static bl_column *dictionary(const char *const *words, bl_pool *pool) {
    bl_column *column = bl_column_new((bl_kind){.type = BL_STRING}, sizeof(int32_t), BL_NIL8);
    for (int code = 0; column && code < BL_NIL8; code++) {
        char digits[] = {(char)('0' + code / 100), (char)('0' + code / 10 % 10),
                         (char)('0' + code % 10), '\0'};
        const char *word = words && *words ? *words++ : digits + (code < 10) + (code < 100);
        if ((((int32_t *)column->data)[code] = bl_pool_intern(pool, word, strlen(word))) >= 0)
            continue;
        bl_column_release(column);
        return NULL;
    }
    return column;
}

static bl_column *publish_column(bl_model *model, const bl_column_schema *schema, bl_pool *pool,
                                 const bl_trace *trace) {
    void *data = swap_array(model, schema, NULL);
    bool is_code = schema->type == BL_STRING && schema->width == 1;
    bl_store *target = schema->type == BL_REFERENCE ? trace->tables[schema->target] : NULL;
    bl_column *column =
        bl_column_adopt((bl_kind){schema->type, schema->unit, target}, schema->width, data);
    if (!is_code) return column;
    bl_column *words = dictionary(schema->words ? schema->words : trace->facts.reasons, pool);
    bl_column *text = bl_column_lookup(column, words);
    bl_column_release(column);
    bl_column_release(words);
    return text;
}

static bool describe_stacks(bl_store *store, bl_model *model, bl_column **columns,
                            const bl_trace *trace) {
    bl_stack_details *details = bl_alloc(1, sizeof *details);
    if (!details) return false;
    *details = (bl_stack_details){model->halves, bl_column_retain(columns[0]),
                                  bl_column_retain(columns[1]),
                                  bl_store_retain(trace->tables[BL_LOCATIONS])};
    model->halves = (bl_pool){0};
    store->class = &bl_stack_class;
    store->details = details;
    return true;
}

static bl_store *publish_table(bl_model *model, bl_trace_table table, bl_pool *pool,
                               const bl_trace *trace) {
    bl_store *store =
        bl_model_reserve(model, table, 0) ? bl_store_new(bl_model_rows(model, table)) : NULL;
    if (!store) return NULL;
    const bl_column_schema *schema = bl_schema[table].columns;
    bl_column *columns[MOST_COLUMNS] = {0};
    for (size_t c = 0; schema[c].name && !store->failed; c++) {
        if (schema[c].width) columns[c] = publish_column(model, &schema[c], pool, trace);
        for (size_t via = 0; schema[c].through && via < c; via++)
            if (strcmp(schema[via].name, schema[c].through) == 0)
                columns[c] = bl_column_lookup(
                    columns[via],
                    bl_store_column(trace->tables[schema[via].target], schema[c].column));
        if (!columns[c] || schema[c].name[0] != '_')
            bl_store_put(store, schema[c].name, schema[c].help, bl_column_retain(columns[c]));
    }
    if (table == BL_PROCESSES) store->class = &bl_process_class;
    if (table == BL_THREADS) store->class = &bl_thread_class;
    if (table == BL_STACKS && !describe_stacks(store, model, columns, trace)) store->failed = true;
    for (size_t c = 0; c < MOST_COLUMNS; c++) bl_column_release(columns[c]);
    return bl_store_finish(store);
}

bool bl_model_publish(bl_model *model, bl_pool *pool, bl_trace *trace) {
    for (int table = 0; table < BL_TRACE_TABLES; table++)
        if (!(trace->tables[table] = publish_table(model, (bl_trace_table)table, pool, trace)))
            return false;
    return true;
}
