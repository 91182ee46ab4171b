#include "table/aggregate.h"

#include "base/order.h"
#include "os/thread.h"
#include "table/operators.h"

/* Closures never count as the same. */
static bool is_same(const bl_node *a, const bl_node *b) {
    if (a->column || b->column) return a->column == b->column;
    if (a->op != b->op || a->has_closure || a->op == BL_OP_CLOSURE ||
        a->kind.type != b->kind.type || a->constant != b->constant ||
        a->argument_count != b->argument_count)
        return false;
    for (int i = 0; i < a->argument_count; i++)
        if (!is_same(a->arguments[i], b->arguments[i])) return false;
    return true;
}

void bl_aggregate_share(bl_aggregate *aggregate, bl_aggregate *earlier) {
    const bl_node *a = aggregate->node, *b = earlier->node;
    if (!a->argument_count || !b->argument_count || !is_same(a->arguments[0], b->arguments[0]))
        return;
    if (a->op == BL_OP_PERCENTILE && b->op == BL_OP_PERCENTILE && !earlier->collector)
        aggregate->collector = earlier;
    /* Each gap() keeps its own last values. */
    if (!aggregate->evaluator && a->arguments[0]->op != BL_OP_GAP) aggregate->evaluator = earlier;
}

static bool extend(bl_values *array, size_t count, bl_value initial) {
    if (!bl_array_reserve(array, count - array->count)) return false;
    while (array->count < count) array->items[array->count++] = initial;
    return true;
}

static bool reserve_groups(bl_aggregate *aggregate, size_t groups) {
    const bl_node *node = aggregate->node;
    if (node->op == BL_OP_PERCENTILE && !aggregate->collector) {
        if (!bl_array_reserve(&aggregate->collected, groups - aggregate->collected.count))
            return false;
        aggregate->collected.count = groups;
        /* Growing by doubling would hold the values twice for a moment. */
        bl_values *only = groups == 1 ? &aggregate->collected.items[0].values : NULL;
        if (only && aggregate->expected && !only->items &&
            !bl_array_reserve(only, aggregate->expected))
            return false;
    }
    bool has_gap = node->argument_count && node->arguments[0]->op == BL_OP_GAP;
    return extend(&aggregate->results, groups, node->op == BL_OP_COUNT ? 0 : BL_NIL) &&
           (node->op != BL_OP_MEAN || extend(&aggregate->counts, groups, 0)) &&
           (!has_gap || (extend(&aggregate->previous, groups, BL_NIL) &&
                         extend(&aggregate->earliest, groups, BL_NIL)));
}

/* The difference of each value from the one before it in its group. */
static void find_gaps(bl_aggregate *aggregate, bl_vector input, const uint32_t *groups,
                      size_t count, bl_value *gaps) {
    bl_value *previous = aggregate->previous.items;
    for (size_t i = 0; i < count; i++) {
        gaps[i] = previous[groups[i]];
        if (gaps[i] == BL_NIL) aggregate->earliest.items[groups[i]] = input.values[i];
        if (input.values[i] != BL_NIL) previous[groups[i]] = input.values[i];
    }
    bl_operate(BL_OP_SUBTRACT, input, (bl_vector){input.type, gaps}, count, NULL, gaps);
}

/* Folds each value that is not nil into its group's result, which is nil until the first. */
#define FOLD(combined)                                                                       \
    for (size_t i = 0; i < count; i++) {                                                     \
        bl_value value = values[i], so_far = results[groups[i]];                             \
        if (value == BL_NIL) continue;                                                       \
        results[groups[i]] = __builtin_expect(so_far == BL_NIL, false) ? value : (combined); \
    }

static void add_up(bl_vector input, const uint32_t *groups, size_t count, bl_value *results) {
    const bl_value *values = input.values;
    if (input.type == BL_FLOAT)
        FOLD(bl_from_double(bl_to_double(so_far) + bl_to_double(value)))
    else
        FOLD((bl_value)((uint64_t)so_far + (uint64_t)value))
}

static void keep_extreme(bl_vector input, bool greatest, const uint32_t *groups, size_t count,
                         bl_value *results) {
    const bl_value *values = input.values;
    if (input.type == BL_FLOAT)
        FOLD((bl_double_order(value) > bl_double_order(so_far)) == greatest ? value : so_far)
    else if (greatest)
        FOLD(BL_MAX(value, so_far))
    else
        FOLD(BL_MIN(value, so_far))
}

static bool collect_values(bl_collected_values *collected, bl_vector input, const uint32_t *groups,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        bl_value value = input.values[i];
        if (value != BL_NIL &&
            !bl_array_add(&collected[groups[i]].values,
                          input.type == BL_FLOAT ? bl_double_order(value) : value))
            return false;
    }
    return true;
}

static bool fold(bl_aggregate *aggregate, bl_op op, bl_vector input, const uint32_t *groups,
                 size_t count) {
    const bl_value *values = input.values;
    bl_value *results = aggregate->results.items, *counts = aggregate->counts.items;
    switch (op) {
    case BL_OP_COUNT:
        for (size_t i = 0; i < count; i++) results[groups[i]] += bl_is_true(input.type, values[i]);
        break;
    case BL_OP_MEAN:
        for (size_t i = 0; i < count; i++) counts[groups[i]] += values[i] != BL_NIL;
        add_up(input, groups, count, results);
        break;
    case BL_OP_SUM: add_up(input, groups, count, results); break;
    case BL_OP_MIN: keep_extreme(input, false, groups, count, results); break;
    case BL_OP_MAX: keep_extreme(input, true, groups, count, results); break;
    case BL_OP_FIRST: FOLD(so_far) break;
    default: return collect_values(aggregate->collected.items, input, groups, count);
    }
    return true;
}

bool bl_aggregate_add(bl_aggregate *aggregate, const bl_program *program, const bl_batch *batch,
                      const uint32_t *groups, size_t group_count, bl_host *host) {
    bl_node *node = aggregate->node;
    size_t count = batch->count;
    if (!reserve_groups(aggregate, group_count)) return bl_out_of_memory(&host->error);
    if (aggregate->collector) return true;
    if (!node->argument_count) {
        bl_value *results = aggregate->results.items;
        for (size_t i = 0; i < count; i++) results[groups[i]]++;
        return true;
    }

    bl_node *argument = node->arguments[0];
    bl_vector input = {.values = aggregate->evaluator
                                     ? aggregate->evaluator->input
                                     : bl_node_evaluate(program, argument, batch, host)};
    if (!input.values || (node->has_closure && !bl_node_check(program, node, host))) return false;
    input.type = argument->kind.type;
    if (argument->op == BL_OP_GAP) {
        find_gaps(aggregate, input, groups, count, argument->values);
        input.values = argument->values;
    }
    aggregate->input = input.values;
    return fold(aggregate, node->op, input, groups, count) || bl_out_of_memory(&host->error);
}

/* Adds, for each group, the gap between the last value of `aggregate` and the first of `later`. */
static bool add_boundary_gaps(bl_aggregate *aggregate, const bl_aggregate *later, size_t first,
                              size_t count, const uint32_t *groups) {
    bl_value gaps[BL_BATCH];
    bl_type type = aggregate->node->arguments[0]->kind.type;
    find_gaps(aggregate, (bl_vector){type, later->earliest.items + first}, groups, count, gaps);
    for (size_t i = 0; i < count; i++)
        if (later->previous.items[first + i] != BL_NIL)
            aggregate->previous.items[groups[i]] = later->previous.items[first + i];
    return fold(aggregate, aggregate->node->op, (bl_vector){type, gaps}, groups, count);
}

static bool append(bl_values *values, bl_values *more) {
    if (!bl_array_reserve(values, more->count)) return false;
    if (more->count)
        memcpy(values->items + values->count, more->items, more->count * sizeof *more->items);
    values->count += more->count;
    bl_array_free(more);
    return true;
}

bool bl_aggregate_merge(bl_aggregate *aggregate, bl_aggregate *later, size_t first, size_t count,
                        const uint32_t *groups, size_t group_count) {
    bl_op op = aggregate->node->op;
    if (!reserve_groups(aggregate, group_count)) return false;
    if (later->earliest.count && !add_boundary_gaps(aggregate, later, first, count, groups))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (op == BL_OP_MEAN) aggregate->counts.items[groups[i]] += later->counts.items[first + i];
        if (later->collected.count && !append(&aggregate->collected.items[groups[i]].values,
                                              &later->collected.items[first + i].values))
            return false;
    }
    bl_vector results = {op == BL_OP_COUNT ? BL_INTEGER : aggregate->node->arguments[0]->kind.type,
                         later->results.items + first};
    return op == BL_OP_PERCENTILE ||
           fold(aggregate, op == BL_OP_COUNT || op == BL_OP_MEAN ? BL_OP_SUM : op, results, groups,
                count);
}

/* Ranks are mostly requested in rising order, so each selection can skip the values below the
 * previous one. */
static bl_value at_rank(bl_collected_values *collected, size_t rank) {
    size_t skipped = rank + 1 >= collected->selected ? collected->selected : 0;
    if (rank >= skipped)
        bl_select(collected->values.items + skipped, collected->values.count - skipped,
                  rank - skipped);
    collected->selected = rank + 1;
    return collected->values.items[rank];
}

/* Linear interpolation at rank p (n - 1), as NumPy's default. */
static bl_value percentile(bl_collected_values *collected, double p, bl_type type) {
    size_t count = collected->values.count;
    if (!count) return BL_NIL;
    double position = p * (double)(count - 1);
    size_t rank = (size_t)position;
    bl_value low = at_rank(collected, rank), high = position > (double)rank ? BL_NIL : low;
    for (size_t i = rank + 1; position > (double)rank && i < count; i++)
        high = BL_MIN(high, collected->values.items[i]);

    double from = bl_as_double(type, type == BL_FLOAT ? bl_double_order(low) : low);
    double to = bl_as_double(type, type == BL_FLOAT ? bl_double_order(high) : high);
    return bl_from_double(low == high ? from : from + (to - from) * (position - (double)rank));
}

static bool finish_percentile(void *job, int worker, size_t group) {
    (void)worker;
    bl_aggregate *aggregate = job,
                 *collector = aggregate->collector ? aggregate->collector : aggregate;
    const bl_node *node = aggregate->node;
    aggregate->results.items[group] =
        percentile(&collector->collected.items[group], node->rank, node->arguments[0]->kind.type);
    return true;
}

static void finish_percentiles(bl_aggregate *aggregate, size_t group_count) {
    enum { MIN_VALUES_FOR_THREADS = 65536 };
    const bl_aggregate *collector = aggregate->collector ? aggregate->collector : aggregate;
    size_t unselected = 0;
    for (size_t g = 0; g < group_count; g++)
        unselected +=
            collector->collected.items[g].values.count - collector->collected.items[g].selected;
    bl_thread_run(finish_percentile, aggregate, group_count,
                  unselected < MIN_VALUES_FOR_THREADS ? 1 : bl_thread_count());
}

bool bl_aggregate_finish(bl_aggregate *aggregate, const bl_program *program, size_t group_count,
                         bool empty, bl_host *host) {
    bl_node *node = aggregate->node;
    if (!bl_node_check(program, node, host)) return false;
    if (!reserve_groups(aggregate, group_count) || !bl_array_reserve(&aggregate->results, 1))
        return bl_out_of_memory(&host->error);

    bl_value *results = aggregate->results.items;
    bl_type type = node->argument_count ? node->arguments[0]->kind.type : BL_UNTYPED;
    if (node->op == BL_OP_PERCENTILE) finish_percentiles(aggregate, group_count);
    for (size_t g = 0; g < group_count; g++) {
        if (node->op == BL_OP_SUM && empty) results[g] = 0;
        if (node->op == BL_OP_MEAN)
            results[g] =
                bl_from_double(bl_as_double(type, results[g]) / (double)aggregate->counts.items[g]);
    }
    if (node->kind.type == BL_UNTYPED && node->op == BL_OP_SUM) node->kind.type = BL_INTEGER;
    aggregate->results = (bl_values){0};
    node->column = bl_column_adopt(node->kind, sizeof *results, results);
    return node->column || bl_out_of_memory(&host->error);
}

void bl_aggregate_free(bl_aggregate *aggregate) {
    for (size_t g = 0; g < aggregate->collected.count; g++)
        bl_array_free(&aggregate->collected.items[g].values);
    bl_array_free(&aggregate->collected);
    bl_array_free(&aggregate->results);
    bl_array_free(&aggregate->counts);
    bl_array_free(&aggregate->earliest);
    bl_array_free(&aggregate->previous);
}
