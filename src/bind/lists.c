/* benchlab.core.lists: makes, joins and checks lists of numbers faster than a Lua loop can. */
#include "bind/module.h"

#include <limits.h>
#include <math.h>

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
    lua_Integer count = (lua_Integer)lua_rawlen(L, 2), first = luaL_optinteger(L, 4, 1);
    if (lua_isnil(L, 1)) {
        lua_createtable(L, count <= INT_MAX ? (int)count : 0, 0);
        lua_replace(L, 1);
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    lua_Integer last = (lua_Integer)lua_rawlen(L, 1);
    for (lua_Integer i = first; i <= count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, 2, i) == LUA_TNUMBER, 2, "not all numbers");
        lua_pushnumber(L, lua_tonumber(L, -1) * factor);
        lua_rawseti(L, 1, ++last);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return 1;
}

static int least(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_Integer count = luaL_checkinteger(L, 2);
    lua_Number limit = luaL_checknumber(L, 3), found = limit;
    for (lua_Integer i = 1; i <= count; i++) {
        if (lua_rawgeti(L, 1, i) != LUA_TNUMBER) return 0;
        lua_Number value = lua_tonumber(L, -1);
        if (isnan(value) || value > limit) return 0;
        if (value < found) found = value;
        lua_pop(L, 1);
    }
    lua_pushnumber(L, found);
    return 1;
}

BL_MODULE(lists) {
    static const luaL_Reg functions[] = {
        {"starting_with", starting_with},
        {"append", append},
        {"least", least},
        {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
