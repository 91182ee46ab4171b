/* benchlab.core.etw: sessions of Event Tracing for Windows. Methods return Windows' error codes. */
#include "record/etw.h"
#include "bind/module.h"

#include <string.h>

#define ETW "benchlab.etw"

static int open_library(lua_State *L) {
    const char *library = luaL_checkstring(L, 1);
    bl_error error;
    if (!bl_etw_open(lua_newuserdatauv(L, sizeof(bl_etw), 0), library, &error))
        return bl_push_failure(L, &error);
    luaL_setmetatable(L, ETW);
    return 1;
}

static int start(lua_State *L) {
    bl_etw_session session = {luaL_checkstring(L, 2), luaL_checkstring(L, 3),
                              (uint32_t)luaL_checkinteger(L, 4), (uint32_t)luaL_checkinteger(L, 5),
                              (uint32_t)luaL_checkinteger(L, 6)};
    uint64_t handle = 0;
    lua_pushinteger(L, bl_etw_start(luaL_checkudata(L, 1, ETW), &session, &handle));
    lua_pushinteger(L, (lua_Integer)handle);
    return 2;
}

static int enable(lua_State *L) {
    size_t length;
    const char *guid = luaL_checklstring(L, 3, &length);
    bl_etw_provider provider = {.level = (uint8_t)luaL_checkinteger(L, 4),
                                .keywords = (uint64_t)luaL_checkinteger(L, 5),
                                .captures_state = lua_toboolean(L, 7)};
    luaL_argcheck(L, length == sizeof provider.guid, 3, "a GUID is 16 bytes");
    memcpy(provider.guid, guid, length);
    luaL_checktype(L, 6, LUA_TTABLE);
    provider.id_count = lua_rawlen(L, 6);
    luaL_argcheck(L, provider.id_count && provider.id_count <= BL_ETW_MOST_IDS, 6, "1 to 64 ids");
    for (size_t i = 0; i < provider.id_count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 6, (lua_Integer)i + 1);
        provider.ids[i] = (uint16_t)lua_tointeger(L, -1);
    }
    uint64_t handle = (uint64_t)luaL_checkinteger(L, 2);
    lua_pushinteger(L, bl_etw_enable(luaL_checkudata(L, 1, ETW), handle, &provider));
    return 1;
}

static int stop(lua_State *L) {
    lua_pushinteger(L, bl_etw_stop(luaL_checkudata(L, 1, ETW), luaL_checkstring(L, 2)));
    return 1;
}

BL_MODULE(etw) {
    static const luaL_Reg methods[] = {{"start", start}, {"enable", enable}, {"stop", stop}, {0}};
    static const luaL_Reg functions[] = {{"open", open_library}, {0}};
    bl_define_class(L, ETW, methods);
    luaL_newlib(L, functions);
    return 1;
}
