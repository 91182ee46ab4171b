/* benchlab.core.symbols: reads the names of a module's functions. */
#include "bind/module.h"
#include "bind/symbols/binding.h"
#include "symbols/coff.h"
#include "symbols/demangle.h"
#include "symbols/executable.h"
#include "symbols/kallsyms.h"
#include "symbols/pdb.h"
#include "symbols/perf_map.h"

static bl_symbols *push_symbols(lua_State *L) {
    return bl_push_object(L, sizeof(bl_symbols), BL_SYMBOLS_TYPE);
}

static int read_executable(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *id = luaL_optstring(L, 2, NULL),
               *debug_path = luaL_optstring(L, 3, NULL);
    bl_error error;
    bool done = bl_executable_read(push_symbols(L), path, id, debug_path, &error);
    return done ? 1 : bl_push_failure(L, &error);
}

static int read_pdb(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *id = luaL_checkstring(L, 2);
    bl_error error;
    return bl_pdb_read(push_symbols(L), path, id, &error) ? 1 : bl_push_failure(L, &error);
}

static int read_kallsyms(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *module = luaL_optstring(L, 2, "");
    uint64_t base = (uint64_t)luaL_optinteger(L, 3, 0);
    bl_error error;
    bool done = bl_kallsyms_read(push_symbols(L), path, module, base, &error);
    return done ? 1 : bl_push_failure(L, &error);
}

#define KALLSYMS_INDEX "benchlab.kallsyms_index"

static int index_kallsyms(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    bl_kallsyms_index *index = bl_push_object(L, sizeof *index, KALLSYMS_INDEX);
    bl_error error;
    return bl_kallsyms_index_read(index, path, &error) ? 1 : bl_push_failure(L, &error);
}

static int address_of(lua_State *L) {
    bl_string name;
    name.bytes = luaL_checklstring(L, 2, &name.length);
    uint64_t address = bl_kallsyms_address_of(luaL_checkudata(L, 1, KALLSYMS_INDEX), name);
    lua_pushinteger(L, (lua_Integer)address);
    return address != 0;
}

static int close_index(lua_State *L) {
    bl_kallsyms_index *index = luaL_checkudata(L, 1, KALLSYMS_INDEX);
    bl_array_free(index);
    return 0;
}

static int read_pe(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *pdb_path = luaL_optstring(L, 2, NULL);
    bl_error error;
    return bl_coff_read(push_symbols(L), path, pdb_path, &error) ? 1 : bl_push_failure(L, &error);
}

static int pdb_of(lua_State *L) {
    bl_pdb_reference pdb;
    if (!bl_coff_find_pdb(luaL_checkstring(L, 1), &pdb)) return 0;
    lua_pushstring(L, pdb.path);
    lua_pushstring(L, pdb.id);
    lua_pushinteger(L, pdb.image_size);
    lua_pushinteger(L, pdb.checksum);
    lua_pushinteger(L, pdb.linked_at);
    return 5;
}

static int read_perf_map(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    bl_error error;
    return bl_perf_map_read(push_symbols(L), path, &error) ? 1 : bl_push_failure(L, &error);
}

static int at_offsets(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    bl_symbols *symbols = push_symbols(L);
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        luaL_argcheck(L, lua_isinteger(L, -2) && lua_isstring(L, -1), 1, "not names by offset");
        uint64_t offset = (uint64_t)lua_tointeger(L, -2);
        bl_function function = {offset, offset + 1, .name = lua_tostring(L, -1)};
        if (!bl_symbols_add(symbols, function, strlen(function.name)))
            return luaL_error(L, "out of memory");
    }
    bl_symbols_seal(symbols);
    return 1;
}

static int slice(lua_State *L) {
    const bl_symbols *symbols = luaL_checkudata(L, 1, BL_SYMBOLS_TYPE);
    uint64_t start = (uint64_t)luaL_checkinteger(L, 2), size = (uint64_t)luaL_checkinteger(L, 3);
    bl_symbols *part = push_symbols(L);
    if (!bl_symbols_slice(symbols, start, size, part)) return luaL_error(L, "out of memory");
    if (!part->functions.count) lua_pushnil(L);
    return 1;
}

static int find(lua_State *L) {
    const bl_symbols *symbols = luaL_checkudata(L, 1, BL_SYMBOLS_TYPE);
    lua_pushstring(L, bl_symbols_find(symbols, (uint64_t)luaL_checkinteger(L, 2)));
    return 1;
}

static int find_address(lua_State *L) {
    const bl_symbols *symbols = luaL_checkudata(L, 1, BL_SYMBOLS_TYPE);
    lua_pushstring(L, bl_symbols_find_address(symbols, (uint64_t)luaL_checkinteger(L, 2)));
    return 1;
}

static int demangle(lua_State *L) {
    char name[BL_LONGEST_SYMBOL];
    lua_pushlstring(L, name, bl_demangle(luaL_checkstring(L, 1), name));
    return 1;
}

static int close_symbols(lua_State *L) {
    bl_symbols_free(luaL_checkudata(L, 1, BL_SYMBOLS_TYPE));
    return 0;
}

BL_MODULE(symbols) {
    static const luaL_Reg methods[] = {
        {"find", find},          {"find_address", find_address}, {"slice", slice},
        {"__gc", close_symbols}, {"__close", close_symbols},     {0}};
    static const luaL_Reg functions[] = {{"demangle", demangle},
                                         {"read_executable", read_executable},
                                         {"read_pdb", read_pdb},
                                         {"read_pe", read_pe},
                                         {"pdb_of", pdb_of},
                                         {"read_perf_map", read_perf_map},
                                         {"at_offsets", at_offsets},
                                         {"read_kallsyms", read_kallsyms},
                                         {"index_kallsyms", index_kallsyms},
                                         {0}};
    static const luaL_Reg of_index[] = {{"address_of", address_of}, {"__gc", close_index}, {0}};
    bl_define_class(L, KALLSYMS_INDEX, of_index);
    bl_define_class(L, BL_SYMBOLS_TYPE, methods);
    luaL_newlib(L, functions);
    return 1;
}
