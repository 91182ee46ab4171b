/* The one interface to everything that counts besides the clock, and the counters that come from
 * the system. A new source of counts needs only to fill a bl_counter. */
#ifndef BL_COUNTERS_COUNTER_H
#define BL_COUNTERS_COUNTER_H

#include "base/error.h"

#include <stddef.h>

/* Holds any 64-bit integer exactly, and fractions too. It may live in memory from Lua, which
 * promises only this much alignment. */
typedef long double bl_total __attribute__((aligned(8)));

typedef struct bl_counter bl_counter;
struct bl_counter {
    size_t width; /* how many running totals one reading gives */
    bool (*read)(bl_counter *counter, bl_total *totals, bl_error *error);
    /* These may be NULL. A counter is read only while it is switched on, and starts off. */
    void (*enable)(bl_counter *counter, bool on);
    void (*free)(bl_counter *counter);
};

/* The name of each processor or kernel event that this system knows, then NULL. */
const char *bl_event_name(size_t index);

/* Counts events, by name or raw ("r04a1"), as one group, for this process and all that it starts
 * from now on. Fails, saying why and what to do, when one is refused or they do not fit together.
 */
bl_counter *bl_events_open(const char *const *names, size_t count, bl_error *error);

#endif
