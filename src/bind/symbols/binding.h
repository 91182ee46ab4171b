/* The functions of a module as a Lua value. */
#ifndef BL_BIND_SYMBOLS_BINDING_H
#define BL_BIND_SYMBOLS_BINDING_H

#include "bind/module.h"
#include "symbols/symbols.h"

#define BL_SYMBOLS_TYPE "benchlab.symbols"

/* It is empty, and so owns whatever a reader puts into it from the start. */
static inline bl_symbols *bl_push_symbols(lua_State *L) {
    bl_symbols *symbols = lua_newuserdatauv(L, sizeof *symbols, 0);
    *symbols = (bl_symbols){0};
    luaL_setmetatable(L, BL_SYMBOLS_TYPE);
    return symbols;
}

#endif
