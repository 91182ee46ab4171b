/* Every allocation of a benchmark: Lua's, through its allocator, and native code's. */
#ifndef BL_BIND_BENCH_ALLOCATIONS_H
#define BL_BIND_BENCH_ALLOCATIONS_H

#include "counters/heap.h"

#include <lua.h>

/* Lua's allocations come with no caller. NULL ends the watch. There is one watch in a process. */
void bl_allocations_watch(lua_State *L, bl_heap_observer *observer);

#endif
