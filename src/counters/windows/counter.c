/* Windows gives a program no performance counters. Their names are still accepted, so that a suite
 * that asks for them runs here too, with a warning. */
#include "counters/counter.h"

#define HARDWARE(name, id) name
#define SOFTWARE(name, id) name
#define CACHE_EVENT(name, cache, operation, result) name
#include "counters/events.h"

static const char *const events[] = {BL_EVENTS, NULL};

const char *bl_event_name(size_t index) {
    return events[index];
}

bl_counter *bl_events_open(const char *const *names, size_t count, bl_error *error) {
    (void)names, (void)count;
    bl_error_set(error, "Windows has no perf events; count them on Linux");
    return NULL;
}
