/* Systems reuse their ids. A history says which lifetime an id meant at a given time. */
#ifndef BL_TRACE_HISTORY_H
#define BL_TRACE_HISTORY_H

#include "base/array.h"
#include "base/map.h"
#include "trace/events.h"

/* The time range over which the result of a lookup is valid. */
typedef struct {
    int64_t from, until;
} bl_validity;

#define BL_ALWAYS ((bl_validity){INT64_MIN, INT64_MAX})

typedef struct {
    uint64_t id;
    int64_t from;               /* since when the id has meant this */
    const bl_name_event *event; /* the latest event that had data */
    int32_t row;                /* for the caller's use; -1 at first */
    bool begun, ended;          /* its start, or its end, was recorded */
    int64_t end;
} bl_lifetime;

/* Starts zeroed. */
typedef struct {
    BL_ARRAY(bl_lifetime) lifetimes;
    bl_map latest; /* by id: the index of its latest lifetime, plus 1 */
} bl_history;

/* Events come in order of time. Returns the lifetime that one belongs to, until the next call; or
 * NULL when out of memory. */
bl_lifetime *bl_history_note(bl_history *history, const bl_name_event *event);

/* Call once, after the last note and before bl_history_find. */
bool bl_history_finish(bl_history *history);

/* The latest so far, or NULL. */
bl_lifetime *bl_history_latest(const bl_history *history, uint64_t id);

/* NULL for an id that was never noted. An id's first lifetime also covers all time before it, and
 * each lasts until the next, since a thread still runs for a moment after its end is recorded. */
bl_lifetime *bl_history_find(const bl_history *history, uint64_t id, int64_t ts,
                             bl_validity *valid);

void bl_history_free(bl_history *history);

#endif
