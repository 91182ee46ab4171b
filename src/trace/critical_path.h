/* The critical path of a span: where its thread's time went, once each wait is replaced by what the
 * thread that ended it was doing meanwhile, and so on down. */
#ifndef BL_TRACE_CRITICAL_PATH_H
#define BL_TRACE_CRITICAL_PATH_H

#include "trace/trace.h"

/* Rows of the states, grouped by a key and in order of time within it. */
typedef struct {
    uint32_t *rows, *starts;
    size_t keys;
} bl_state_index;

/* A stretch in which a thread polled for work from another, and so waited for it while it ran. */
typedef struct {
    int64_t ts, end;
    int32_t thread;
} bl_spin;

typedef struct {
    bl_store *states;
    bl_state_index by_thread, running_by_cpu;

    /* The caller fills these in. */
    bool *is_relay;  /* by thread: it only passes requests and replies on */
    int32_t *feeder; /* by thread: whose commands it runs, counted from 1 */
    BL_ARRAY(bl_value)
    own_reasons;             /* a wait for one of these is its own cause: it is not followed */
    BL_ARRAY(bl_spin) spins; /* by thread, then in order of time */
    int deepest;
} bl_paths;

/* Indexes a trace's states. False when memory ends; close it either way. */
bool bl_paths_open(bl_paths *paths, const bl_trace *trace);
void bl_paths_close(bl_paths *paths);

/* For spans with `ts`, `dur` and `thread`, rows with the columns of the states, cut to size, and:
 *   span      the row that it is a part of
 *   waiter    the thread that waited for this one; nil for the span's own
 *   followed  it was replaced by other rows; the rest add up to the span, as far as it was recorded
 *   waker     seen through any relay; nil also when the relay's own timer ended the wait
 *   ended     the state ended within the span
 *   holder    of a ready thread: who had its CPU
 *   began, whole  the start and the length of the state before it was cut
 * NULL after an error. */
bl_store *bl_paths_find(const bl_paths *paths, const bl_table *spans, bl_error *error);

#endif
