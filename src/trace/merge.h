/* Puts a capture's events in order of time. Time is cut into slices small enough for a core's
 * cache, and each slice is sorted and visited by itself, so all cores can take part. */
#ifndef BL_TRACE_MERGE_H
#define BL_TRACE_MERGE_H

#include "base/order.h"
#include "trace/capture.h"

/* Events of the same time are never split between slices. */
typedef struct {
    const bl_keyed *items;
    size_t count;
    size_t first; /* how many events came before this slice */
    int worker;
} bl_slice;

static inline const void *bl_slice_event(const bl_slice *slice, size_t i) {
    return (const void *)(uintptr_t)slice->items[i].value; // NOLINT(performance-no-int-to-ptr)
}

typedef bool bl_slice_visitor(void *context, const bl_slice *slice);

/* Visits every slice; with one worker, in order. False when a visitor returns false, or when out of
 * memory. */
bool bl_merge(const bl_capture *capture, bl_event_kind kind, int workers, bl_slice_visitor *visit,
              void *context);

/* Visits every event in order, on the calling thread. */
typedef bool bl_event_visitor(void *context, const void *event);
bool bl_merge_each(const bl_capture *capture, bl_event_kind kind, bl_event_visitor *visit,
                   void *context);

#endif
