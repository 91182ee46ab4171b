/* The modules inside the executable. A stock interpreter finds them as files instead.
 *
 * Those that come from other projects have names that a user's module may have too. So benchlab's
 * own code has a `require` that keeps them apart, and for all other code they are a last resort. */
#include "bind/embedded.h"

#include <stdbool.h>
#include <string.h>

int luaopen_lfs(lua_State *L);
int luaopen_cjson(lua_State *L);

/* Tables in the registry: the loaders of those modules, and benchlab's own instances of them. */
#define BUNDLED "benchlab.bundled"
#define INSTANCES "benchlab.instances"

static int load_module(lua_State *L) {
    const bl_embedded *module = lua_touserdata(L, lua_upvalueindex(1));
    if (luaL_loadbufferx(L, (const char *)module->bytes, module->size, module->name, "b") != LUA_OK)
        return lua_error(L);
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_setupvalue(L, -2, 1);
    lua_pushstring(L, module->name);
    lua_call(L, 1, 1);
    return 1;
}

/* Pushes nil for any other name. */
static bool push_bundled_loader(lua_State *L, const char *name) {
    lua_getfield(L, LUA_REGISTRYINDEX, BUNDLED);
    bool is_bundled = lua_getfield(L, -1, name) != LUA_TNIL;
    lua_remove(L, -2);
    return is_bundled;
}

/* Its upvalue is Lua's `require`. */
static int require_own(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    lua_settop(L, 1);
    if (!push_bundled_loader(L, name)) {
        lua_pushvalue(L, lua_upvalueindex(1));
        lua_pushvalue(L, 1);
        lua_call(L, 1, 1);
        return 1;
    }
    luaL_getsubtable(L, LUA_REGISTRYINDEX, INSTANCES);
    if (lua_getfield(L, 3, name) != LUA_TNIL) return 1;
    lua_pushvalue(L, 2);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, 3, name);
    return 1;
}

/* The globals of embedded modules: a copy of the standard ones, but for `require`. */
static void push_own_globals(lua_State *L) {
    lua_newtable(L);
    lua_pushglobaltable(L);
    for (lua_pushnil(L); lua_next(L, -2);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, -5);
    }
    lua_getfield(L, -1, "require");
    lua_pushcclosure(L, require_own, 1);
    lua_setfield(L, -3, "require");
    lua_pop(L, 1);
}

/* The file that `package.searchpath` finds, which stays on the stack; or NULL. */
static const char *search(lua_State *L, const char *name, const char *templates) {
    lua_getfield(L, lua_upvalueindex(1), "searchpath");
    lua_pushstring(L, name);
    lua_pushstring(L, templates);
    lua_call(L, 2, 1);
    return lua_tostring(L, -1);
}

/* What is installed in Lua's standard folders is the system's, and not the user's. */
static bool user_has(lua_State *L, const char *name, const char *field, const char *standard) {
    if (lua_getfield(L, lua_upvalueindex(1), field) != LUA_TSTRING) return false;
    const char *found = search(L, name, lua_tostring(L, -1));
    const char *installed = found ? search(L, name, standard) : NULL;
    return found && (!installed || installed[0] == '.' || strcmp(found, installed) != 0);
}

/* The __index of `package.preload`. Its upvalue is `package`. */
static int offer_bundled(lua_State *L) {
    const char *name = lua_tostring(L, 2);
    if (!name || !push_bundled_loader(L, name) || user_has(L, name, "path", LUA_PATH_DEFAULT) ||
        user_has(L, name, "cpath", LUA_CPATH_DEFAULT))
        return 0;
    lua_settop(L, 3);
    return 1;
}

void bl_embedded_install(lua_State *L) {
    static const luaL_Reg libraries[] = {{"lfs", luaopen_lfs}, {"cjson", luaopen_cjson}, {0}};
    int globals = lua_gettop(L) + 1, bundled = globals + 1, preload = globals + 2;
    push_own_globals(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, BUNDLED);
    luaL_setfuncs(L, libraries, 0);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, bl_native_modules, 0);
    for (const bl_embedded *module = bl_lua_modules; module->name; module++) {
        bool is_ours = strncmp(module->name, "benchlab", strlen("benchlab")) == 0;
        lua_pushlightuserdata(L, (void *)module);
        lua_pushvalue(L, globals);
        lua_pushcclosure(L, load_module, 2);
        lua_setfield(L, is_ours ? preload : bundled, module->name);
    }
    lua_newtable(L);
    lua_getglobal(L, "package");
    lua_pushcclosure(L, offer_bundled, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, preload);
    lua_settop(L, globals - 1);
}
