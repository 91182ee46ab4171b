/* benchlab.core.native: shared libraries, their hooks, and buffers to hand to them. */
#include "bench/kernels.h"
#include "bind/bench/case.h"
#include "os/file.h"
#include "os/library.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int open_library(lua_State *L) {
    bl_error error;
    void *library = bl_library_open(luaL_checkstring(L, 1), &error);
    if (!library) return bl_push_failure(L, &error);
    lua_pushlightuserdata(L, library);
    return 1;
}

static int push_hook(lua_State *L, bl_hook *hook) {
    if (!hook) return 0;
    *(bl_hook **)lua_newuserdatauv(L, sizeof hook, 0) = hook;
    luaL_setmetatable(L, BL_HOOK_TYPE);
    return 1;
}

static int find(lua_State *L) {
    luaL_checktype(L, 1, LUA_TLIGHTUSERDATA);
    return push_hook(L, (bl_hook *)bl_library_find(lua_touserdata(L, 1), luaL_checkstring(L, 2)));
}

static void add_kernels(lua_State *L, const bl_kernel *kernels) {
    for (; kernels->name; kernels++) {
        push_hook(L, kernels->hook);
        lua_setfield(L, -2, kernels->name);
    }
}

/* FNV-1a. It names the files of a cache that only its user writes, so it need not be cryptographic.
 */
static const uint64_t EMPTY_HASH = 0xCBF29CE484222325;

static uint64_t hash_more(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3;
    return hash;
}

static void push_hash(lua_State *L, uint64_t hash) {
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    lua_pushstring(L, digits);
}

static int fingerprint(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 1, &size);
    push_hash(L, hash_more(EMPTY_HASH, bytes, size));
    return 1;
}

static int stamp_files(lua_State *L) {
    uint64_t hash = EMPTY_HASH;
    int64_t newest = 0;
    for (const char *line = luaL_checkstring(L, 1), *end; (end = strchr(line, '\n'));
         line = end + 1, lua_pop(L, 1)) {
        bl_stamp stamp = bl_file_stamp(lua_pushlstring(L, line, (size_t)(end - line)));
        hash = hash_more(hash, &stamp, sizeof stamp);
        if (stamp.changed_ns > newest) newest = stamp.changed_ns;
    }
    push_hash(L, hash);
    lua_pushinteger(L, newest);
    return 2;
}

static int new_buffer(lua_State *L) {
    enum { ALIGNMENT = 64 };
    size_t size = 0;
    const char *content = lua_type(L, 1) == LUA_TSTRING ? lua_tolstring(L, 1, &size) : NULL;
    if (!content) {
        luaL_argcheck(L, luaL_checkinteger(L, 1) >= 0, 1, "a size cannot be negative");
        size = (size_t)lua_tointeger(L, 1);
    }
    bl_native_buffer *buffer = lua_newuserdatauv(L, sizeof *buffer + ALIGNMENT + size, 0);
    char *room = (char *)(buffer + 1);
    *buffer = (bl_native_buffer){room + -(uintptr_t)room % ALIGNMENT, size};
    if (content)
        memcpy(buffer->bytes, content, size);
    else
        memset(buffer->bytes, 0, size);
    luaL_setmetatable(L, BL_BUFFER_TYPE);
    return 1;
}

/* The `count` bytes at the offset that is the second argument. */
static char *check_range(lua_State *L, lua_Integer count) {
    const bl_native_buffer *buffer = luaL_checkudata(L, 1, BL_BUFFER_TYPE);
    lua_Integer offset = luaL_optinteger(L, 2, 0), size = (lua_Integer)buffer->size;
    if (offset < 0 || count < 0 || offset > size || count > size - offset)
        luaL_error(L, "%I bytes at offset %I lie outside a buffer of %I", count, offset, size);
    return buffer->bytes + offset;
}

static int buffer_read(lua_State *L) {
    const bl_native_buffer *buffer = luaL_checkudata(L, 1, BL_BUFFER_TYPE);
    lua_Integer rest = (lua_Integer)(buffer->size - (size_t)luaL_optinteger(L, 2, 0));
    lua_Integer count = luaL_optinteger(L, 3, rest);
    lua_pushlstring(L, check_range(L, count), (size_t)count);
    return 1;
}

static int buffer_write(lua_State *L) {
    size_t count;
    const char *bytes = luaL_checklstring(L, 3, &count);
    memcpy(check_range(L, (lua_Integer)count), bytes, count);
    lua_settop(L, 1);
    return 1;
}

static int buffer_length(lua_State *L) {
    lua_pushinteger(L,
                    (lua_Integer)((bl_native_buffer *)luaL_checkudata(L, 1, BL_BUFFER_TYPE))->size);
    return 1;
}

static int is_hook(lua_State *L) {
    lua_pushboolean(L, luaL_testudata(L, 1, BL_HOOK_TYPE) != NULL);
    return 1;
}

BL_MODULE(native) {
    static const luaL_Reg buffer_methods[] = {
        {"read", buffer_read}, {"write", buffer_write}, {"__len", buffer_length}, {0}};
    static const luaL_Reg functions[] = {
        {"open", open_library},
        {"find", find},
        {"is_hook", is_hook},
        {"fingerprint", fingerprint},
        {"buffer", new_buffer},
        {"stamp", stamp_files},
        {0},
    };
    bl_define_class(L, BL_BUFFER_TYPE, buffer_methods);
    luaL_newmetatable(L, BL_HOOK_TYPE);
    luaL_newlib(L, functions);
    bl_set_string(L, "suffix", bl_library_suffix);
    lua_newtable(L);
    add_kernels(L, bl_cpu_kernels);
    add_kernels(L, bl_memory_kernels);
    lua_setfield(L, -2, "kernels");
    return 1;
}
