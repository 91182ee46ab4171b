/* benchlab.core.elf: reads the names of an ELF file's functions. Only Linux has this module. */
#include "symbols/elf.h"
#include "bind/symbols/binding.h"

static int read_elf(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *id = luaL_optstring(L, 2, NULL),
               *debug_path = luaL_optstring(L, 3, NULL);
    bl_error error;
    bool done = bl_elf_read(bl_push_symbols(L), path, id, debug_path, &error);
    return done ? 1 : bl_push_failure(L, &error);
}

BL_MODULE(elf) {
    static const luaL_Reg functions[] = {{"read", read_elf}, {0}};
    /* That module defines the class of what this one returns. */
    lua_getglobal(L, "require");
    lua_pushliteral(L, "benchlab.core.symbols");
    lua_call(L, 1, 0);
    luaL_newlib(L, functions);
    return 1;
}
