/* benchlab.core.recorder: privileges, free space, and waiting for the
 * user to end a recording. */
#include "record/recorder.h"
#include "base/memory.h"
#include "bind/recorder/binding.h"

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

static int use_little_memory(lua_State *L) {
    (void)L;
    bl_alloc_sparingly();
    return 0;
}

BL_MODULE(recorder) {
    static const luaL_Reg functions[] = {
        {"is_elevated", is_elevated},
        {"free_bytes", free_bytes},
        {"defer_stop", defer_stop},
        {"stop_requested", stop_requested},
        {"pause", pause_for},
        {"use_little_memory", use_little_memory},
        {0},
    };
    luaL_newlib(L, functions);
    bl_bind_own_recorder(L);
    return 1;
}
