/* The modules inside the executable. A stock interpreter finds them as files instead. */
#include "bind/embedded.h"

int luaopen_lfs(lua_State *L);
int luaopen_cjson(lua_State *L);

static int load_module(lua_State *L) {
    const bl_embedded *module = lua_touserdata(L, lua_upvalueindex(1));
    if (luaL_loadbufferx(L, (const char *)module->bytes, module->size, module->name, "b") != LUA_OK)
        return lua_error(L);
    lua_pushstring(L, module->name);
    lua_call(L, 1, 1);
    return 1;
}

void bl_embedded_install(lua_State *L) {
    static const luaL_Reg libraries[] = {{"lfs", luaopen_lfs}, {"cjson", luaopen_cjson}, {0}};
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, libraries, 0);
    luaL_setfuncs(L, bl_native_modules, 0);
    for (const bl_embedded *module = bl_lua_modules; module->name; module++) {
        lua_pushlightuserdata(L, (void *)module);
        lua_pushcclosure(L, load_module, 1);
        lua_setfield(L, -2, module->name);
    }
    lua_pop(L, 1);
}
