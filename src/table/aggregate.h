/* One aggregate, such as sum(dur), worked out for every group at once. */
#ifndef BL_TABLE_AGGREGATE_H
#define BL_TABLE_AGGREGATE_H

#include "table/expression.h"

typedef BL_ARRAY(bl_value) bl_values;

typedef struct {
    bl_values values;
    size_t settled; /* the values before this are the smallest, and the last of them is in place */
} bl_kept_values;

/* Zeroed but for `node`, to begin with. */
typedef struct bl_aggregate {
    bl_node *node;
    size_t expected;              /* values in all, if there is to be one group; else 0 */
    bl_values results;            /* this and the next three have an item a group */
    bl_values counts;             /* for a mean */
    bl_values earliest, previous; /* for gap() */
    BL_ARRAY(bl_kept_values) kept;
    struct bl_aggregate *keeper; /* percentiles of one expression share its values */
    struct bl_aggregate *twin;   /* the first with the same argument, which works it out */
    const bl_value *input;       /* the argument, in the latest batch */
} bl_aggregate;

/* Lets `aggregate` use the values that `earlier` works out or keeps, if they are the same. Each
 * batch must then be added to `earlier` first. */
void bl_aggregate_share(bl_aggregate *aggregate, bl_aggregate *earlier);

/* `groups` has a number below `group_count` for each row of the batch. */
bool bl_aggregate_add(bl_aggregate *aggregate, const bl_program *program, const bl_batch *batch,
                      const uint32_t *groups, size_t group_count, bl_host *host);

/* Adds what `later` gathered from the rows that follow. `groups` has our number for each of its. */
bool bl_aggregate_merge(bl_aggregate *aggregate, bl_aggregate *later, size_t first, size_t count,
                        const uint32_t *groups, size_t group_count);

/* Gives the node its results as a column. `empty` says that no row was added. */
bool bl_aggregate_finish(bl_aggregate *aggregate, const bl_program *program, size_t group_count,
                         bool empty, bl_host *host);

void bl_aggregate_free(bl_aggregate *aggregate);

#endif
