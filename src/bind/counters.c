/* benchlab.core.counters: the built-in sources of counts. */
#include "bind/bench/allocations.h"
#include "bind/bench/case.h"
#include "counters/portable.h"

static bl_counter **push_counter(lua_State *L, bl_counter *counter) {
    bl_counter **handle = lua_newuserdatauv(L, sizeof(bl_counter *), 0);
    *handle = counter;
    luaL_setmetatable(L, BL_COUNTER_TYPE);
    return handle;
}

static int free_counter(lua_State *L) {
    bl_counter **handle = luaL_checkudata(L, 1, BL_COUNTER_TYPE);
    if (*handle && (*handle)->free) (*handle)->free(*handle);
    *handle = NULL;
    return 0;
}

static int cpu_time(lua_State *L) {
    push_counter(L, bl_cpu_time_counter());
    return 1;
}

static int jemalloc(lua_State *L) {
    bl_error error;
    return *push_counter(L, bl_jemalloc_counter(&error)) ? 1 : bl_push_failure(L, &error);
}

static int allocations(lua_State *L) {
    push_counter(L, bl_allocation_counter());
    return 1;
}

static int watch_allocations(lua_State *L) {
    bl_allocations_watch(L, lua_toboolean(L, 1) ? bl_allocation_count : NULL);
    return 0;
}

static int events(lua_State *L) {
    const char *names[BL_MOST_TOTALS];
    int count = lua_gettop(L);
    luaL_argcheck(L, count >= 1 && count <= BL_MOST_TOTALS, 1, "too many or too few events");
    for (int i = 0; i < count; i++) names[i] = luaL_checkstring(L, i + 1);
    bl_counter **handle = push_counter(L, NULL);
    bl_error error;
    *handle = bl_events_open(names, (size_t)count, &error);
    return *handle ? 1 : bl_push_failure(L, &error);
}

static int event_names(lua_State *L) {
    lua_newtable(L);
    for (size_t i = 0; bl_event_name(i); i++) {
        lua_pushstring(L, bl_event_name(i));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

BL_MODULE(counters) {
    static const luaL_Reg methods[] = {{"close", free_counter}, {"__gc", free_counter}, {0}};
    static const luaL_Reg functions[] = {
        {"cpu_time", cpu_time},
        {"jemalloc", jemalloc},
        {"allocations", allocations},
        {"watch_allocations", watch_allocations},
        {"events", events},
        {"event_names", event_names},
        {0},
    };
    bl_define_class(L, BL_COUNTER_TYPE, methods);
    luaL_newlib(L, functions);
    return 1;
}
