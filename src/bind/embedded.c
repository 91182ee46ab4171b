/* benchlab.core.embedded: the modules and assets inside the executable. */
#include "bind/embedded.h"
#include "bind/module.h"

#include <string.h>

int luaopen_lfs(lua_State *L);
int luaopen_cjson(lua_State *L);

static const bl_embedded *find(const bl_embedded *files, const char *name) {
    for (; files->name; files++)
        if (strcmp(files->name, name) == 0) return files;
    return NULL;
}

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

static int read_asset(lua_State *L) {
    const bl_embedded *asset = find(bl_assets, luaL_checkstring(L, 1));
    if (asset)
        lua_pushlstring(L, (const char *)asset->bytes, asset->size);
    else
        luaL_pushfail(L);
    return 1;
}

static int list_assets(lua_State *L) {
    lua_newtable(L);
    for (int i = 0; bl_assets[i].name; i++) {
        lua_pushstring(L, bl_assets[i].name);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

BL_MODULE(embedded) {
    static const luaL_Reg functions[] = {{"read", read_asset}, {"list", list_assets}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
