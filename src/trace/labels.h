/* The text that is shown for references to processes, threads and stacks. */
#ifndef BL_TRACE_LABELS_H
#define BL_TRACE_LABELS_H

#include "table/store.h"

extern const bl_store_class bl_process_class, bl_thread_class, bl_stack_class;

/* The `details` of the store of stacks. It comes from bl_alloc, and owns all that it holds. */
typedef struct {
    bl_pool halves;
    bl_column *inner, *outer; /* each stack's halves; either may be nil */
    bl_store *locations;
} bl_stack_details;

/* Copies a stack's locations, innermost first, and returns how many: at most twice
 * BL_DEEPEST_STACK. */
size_t bl_stack_locations(const bl_store *stacks, size_t row, int32_t *locations);

#endif
