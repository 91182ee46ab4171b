/* The executable: makes a Lua state with the embedded modules and hands over to benchlab.cli. */
#include "bind/embedded.h"
#include "os/terminal.h"

#include <lualib.h>
#include <stdio.h>

enum { EXIT_ERROR = 2 };

static int run(lua_State *L) {
    char **argv = lua_touserdata(L, 1);
    luaL_openlibs(L);
    bl_embedded_install(L);

    lua_getglobal(L, "require");
    lua_pushliteral(L, "benchlab.cli");
    lua_call(L, 1, 1);
    lua_getfield(L, -1, "main");
    lua_newtable(L);
    for (int i = 0; argv[i]; i++) {
        lua_pushstring(L, argv[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

int main(int argc, char **argv) {
    (void)argc;
    bl_terminal_prepare();
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("benchlab: out of memory\n", stderr);
        return EXIT_ERROR;
    }
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, argv);
    int status = EXIT_ERROR;
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        status = (int)lua_tointeger(L, -1);
    else
        fprintf(stderr, "benchlab: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
    lua_close(L);
    return status;
}
