/* One aggregate, such as sum(dur), computed for every group at once. */
#ifndef BL_TABLE_AGGREGATE_H
#define BL_TABLE_AGGREGATE_H

#include "table/expression.h"

typedef BL_ARRAY(bl_value) bl_values;

typedef struct {
    bl_values values;
    size_t selected; /* the smallest this many come first, with their greatest last */
} bl_collected_values;

/* Start with `node` set and everything else zeroed. */
typedef struct bl_aggregate {
    bl_node *node;
    size_t expected;   /* the total number of values, if there will be only one group; else 0 */
    bl_values results; /* this and the next three have one item per group */
    bl_values counts;  /* for a mean */
    bl_values earliest, previous; /* for gap() */
    BL_ARRAY(bl_collected_values) collected;
    struct bl_aggregate
        *collector; /* an earlier percentile of the same argument, which collects the values */
    struct bl_aggregate
        *evaluator;        /* the first aggregate with the same argument, which evaluates it */
    const bl_value *input; /* the argument, in the latest batch */
} bl_aggregate;

/* If both have the same argument, lets `aggregate` reuse the values that `earlier` evaluates or
 * collects. Each batch must then be added to `earlier` first. */
void bl_aggregate_share(bl_aggregate *aggregate, bl_aggregate *earlier);

/* `groups` has a number below `group_count` for each row of the batch. */
bool bl_aggregate_add(bl_aggregate *aggregate, const bl_program *program, const bl_batch *batch,
                      const uint32_t *groups, size_t group_count, bl_host *host);

/* Merges `count` groups of `later`, which scanned the following rows, from its group `first` on.
 * `groups` has the number of each of them in `aggregate`. */
bool bl_aggregate_merge(bl_aggregate *aggregate, bl_aggregate *later, size_t first, size_t count,
                        const uint32_t *groups, size_t group_count);

/* Gives the node its results as a column. `empty` says that no row was added. */
bool bl_aggregate_finish(bl_aggregate *aggregate, const bl_program *program, size_t group_count,
                         bool empty, bl_host *host);

void bl_aggregate_free(bl_aggregate *aggregate);

#endif
