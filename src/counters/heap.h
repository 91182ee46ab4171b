/* Watches malloc and its relatives, as called by every loaded library, the C library included.
 * Nothing is interposed at link time: the libraries' tables of imports are rewritten while the
 * watch lasts, so at all other times allocation runs at full speed. benchlab's own calls are left
 * alone. */
#ifndef BL_COUNTERS_HEAP_H
#define BL_COUNTERS_HEAP_H

#include <stddef.h>

/* Called on the allocating thread. `caller` is the address that the allocation returns to. */
typedef void bl_heap_observer(size_t bytes, const void *caller);

/* NULL ends the watch. A library that is loaded during a watch is not seen by it. */
void bl_heap_watch(bl_heap_observer *observer);

#endif
