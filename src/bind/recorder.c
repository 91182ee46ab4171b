/* benchlab.core.recorder: privileges, free space, files as they are opened, and waiting for the
 * user to end a recording. */
#include "record/recorder.h"
#include "bind/module.h"

static int is_elevated(lua_State *L) {
    lua_pushboolean(L, bl_is_elevated());
    return 1;
}

static int free_bytes(lua_State *L) {
    int64_t bytes = bl_free_bytes(luaL_checkstring(L, 1));
    lua_pushinteger(L, bytes);
    return bytes >= 0;
}

static int defer_stop(lua_State *L) {
    bl_stop_defer(lua_toboolean(L, 1));
    return 0;
}

static int stop_requested(lua_State *L) {
    lua_pushboolean(L, bl_stop_requested());
    return 1;
}

static int pause_for(lua_State *L) {
    lua_Integer milliseconds = luaL_checkinteger(L, 1);
    luaL_argcheck(L, milliseconds >= 0 && milliseconds <= 60000, 1, "from 0 to 60000");
    lua_pushboolean(L, bl_pause((int)milliseconds, lua_toboolean(L, 2)));
    return 1;
}

#define WATCH_TYPE "benchlab.opens"

static int watch_opens(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 1);
    int *watch = lua_newuserdatauv(L, sizeof *watch, 0);
    *watch = bl_open_watch_start();
    luaL_setmetatable(L, WATCH_TYPE);
    bool is_watching = false;
    for (int i = 1; *watch >= 0 && lua_rawgeti(L, 1, i) == LUA_TSTRING; i++, lua_pop(L, 1))
        is_watching |= bl_open_watch_add(*watch, lua_tostring(L, -1));
    lua_settop(L, 2);
    return is_watching;
}

/* An error must not leave descriptors open, so the first is kept until all have been visited. */
static void visit_open(void *state, int descriptor) {
    lua_State *L = state;
    if (lua_gettop(L) > 2) return;
    lua_pushvalue(L, 2);
    lua_pushinteger(L, descriptor);
    lua_pcall(L, 1, 0, 0);
}

static int each_open(lua_State *L) {
    const int *watch = luaL_checkudata(L, 1, WATCH_TYPE);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_settop(L, 2);
    if (*watch >= 0) bl_open_watch_each(*watch, visit_open, L);
    return lua_gettop(L) > 2 ? lua_error(L) : 0;
}

static int close_watch(lua_State *L) {
    int *watch = luaL_checkudata(L, 1, WATCH_TYPE);
    if (*watch >= 0) bl_open_watch_stop(*watch);
    *watch = -1;
    return 0;
}

BL_MODULE(recorder) {
    static const luaL_Reg methods[] = {
        {"each", each_open}, {"close", close_watch}, {"__gc", close_watch}, {0}};
    bl_define_class(L, WATCH_TYPE, methods);
    static const luaL_Reg functions[] = {
        {"is_elevated", is_elevated},
        {"free_bytes", free_bytes},
        {"defer_stop", defer_stop},
        {"stop_requested", stop_requested},
        {"pause", pause_for},
        {"watch_opens", watch_opens},
        {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
