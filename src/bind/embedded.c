/* benchlab.core.embedded: the assets inside the executable, or the library. */
#include "bind/embedded.h"
#include "bind/module.h"

#include <string.h>

static const bl_embedded *find(const bl_embedded *files, const char *name) {
    for (; files->name; files++)
        if (strcmp(files->name, name) == 0) return files;
    return NULL;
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
