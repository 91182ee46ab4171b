#include "bind/bench/allocations.h"

static lua_Alloc original;
static bl_heap_observer *watcher;

/* For a new block, Lua passes the kind of object in place of the old size. */
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    if (size > (block ? old_size : 0)) watcher(size, NULL);
    return original(context, block, old_size, size);
}

void bl_allocations_watch(lua_State *L, bl_heap_observer *observer) {
    void *context;
    lua_Alloc current = lua_getallocf(L, &context);
    if (current != allocate) original = current;
    watcher = observer;
    lua_setallocf(L, observer ? allocate : original, context);
    bl_heap_watch(observer);
}
