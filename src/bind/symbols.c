/* benchlab.core.symbols: reads the names of a module's functions. */
#include "bind/module.h"
#include "bind/symbols/binding.h"
#include "symbols/pdb.h"

/* It is empty, and so owns whatever a reader puts into it from the start. */
static bl_symbols *push_symbols(lua_State *L) {
    bl_symbols *symbols = lua_newuserdatauv(L, sizeof *symbols, 0);
    *symbols = (bl_symbols){0};
    luaL_setmetatable(L, BL_SYMBOLS_TYPE);
    return symbols;
}

static int read_pdb(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *id = luaL_checkstring(L, 2);
    bl_error error;
    return bl_pdb_read(push_symbols(L), path, id, &error) ? 1 : bl_push_failure(L, &error);
}

static int find(lua_State *L) {
    const bl_symbols *symbols = luaL_checkudata(L, 1, BL_SYMBOLS_TYPE);
    lua_pushstring(L, bl_symbols_find(symbols, (uint64_t)luaL_checkinteger(L, 2)));
    return 1;
}

static int close_symbols(lua_State *L) {
    bl_symbols_free(luaL_checkudata(L, 1, BL_SYMBOLS_TYPE));
    return 0;
}

BL_MODULE(symbols) {
    static const luaL_Reg methods[] = {
        {"find", find}, {"__gc", close_symbols}, {"__close", close_symbols}, {0}};
    static const luaL_Reg functions[] = {{"read_pdb", read_pdb}, {0}};
    bl_define_class(L, BL_SYMBOLS_TYPE, methods);
    luaL_newlib(L, functions);
    return 1;
}
