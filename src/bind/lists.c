/* benchlab.core.lists: lists of numbers that are made at their size, not grown to it. */
#include "bind/module.h"

#include <limits.h>

static int starting_with(lua_State *L) {
    luaL_checknumber(L, 1);
    lua_Integer room = luaL_checkinteger(L, 2);
    luaL_argcheck(L, room > 0 && room <= INT_MAX, 2, "out of range");
    lua_createtable(L, (int)room, 0);
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, 1);
    return 1;
}

static int append(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_Number factor = luaL_checknumber(L, 3);
    lua_Integer count = (lua_Integer)lua_rawlen(L, 2);
    if (lua_isnil(L, 1)) {
        lua_createtable(L, count <= INT_MAX ? (int)count : 0, 0);
        lua_replace(L, 1);
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    lua_Integer had = (lua_Integer)lua_rawlen(L, 1);
    for (lua_Integer i = 1; i <= count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, 2, i) == LUA_TNUMBER, 2, "not all numbers");
        lua_pushnumber(L, lua_tonumber(L, -1) * factor);
        lua_rawseti(L, 1, had + i);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return 1;
}

BL_MODULE(lists) {
    static const luaL_Reg functions[] = {{"starting_with", starting_with}, {"append", append}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
