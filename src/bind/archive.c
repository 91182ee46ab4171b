/* benchlab.core.archive: reading gzip files with zlib, and zip files with minizip. */
#include "bind/module.h"

#include <minizip/unzip.h>
#include <zlib.h>

#define GZIP_TYPE "benchlab.gzip"
#define ZIP_TYPE "benchlab.zip"

enum { PIECE = 1 << 16, LONGEST_NAME = 2048 };

static void *check_open(lua_State *L, const char *type) {
    void **handle = luaL_checkudata(L, 1, type);
    luaL_argcheck(L, *handle, 1, "this archive was closed");
    return *handle;
}

static int open_gzip(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    void **handle = bl_push_object(L, sizeof *handle, GZIP_TYPE);
    return (*handle = gzopen(path, "rb")) ? 1 : bl_push_message(L, "it cannot be opened");
}

static int close_gzip(lua_State *L) {
    void **handle = luaL_checkudata(L, 1, GZIP_TYPE);
    if (*handle) gzclose(*handle);
    *handle = NULL;
    return 0;
}

static int read_gzip(lua_State *L) {
    gzFile file = check_open(L, GZIP_TYPE);
    luaL_Buffer buffer;
    int size = gzread(file, luaL_buffinitsize(L, &buffer, PIECE), PIECE), status;
    gzerror(file, &status);
    if (status == Z_MEM_ERROR) return luaL_error(L, "out of memory");
    if (status != Z_OK)
        return bl_push_message(L, status == Z_BUF_ERROR ? "it is cut off" : "its data is corrupt");
    if (size <= 0) return 0;
    luaL_pushresultsize(&buffer, (size_t)size);
    return 1;
}

static int gzip_offset(lua_State *L) {
    lua_Integer offset = gzoffset(check_open(L, GZIP_TYPE));
    if (offset < 0) return 0;
    lua_pushinteger(L, offset);
    return 1;
}

static int open_zip(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    void **handle = bl_push_object(L, sizeof *handle, ZIP_TYPE);
    return (*handle = unzOpen64(path)) ? 1 : bl_push_message(L, "its list of files is missing");
}

static int close_zip(lua_State *L) {
    void **handle = luaL_checkudata(L, 1, ZIP_TYPE);
    if (*handle) unzClose(*handle);
    *handle = NULL;
    return 0;
}

static bool push_entry(lua_State *L, unzFile zip) {
    char name[LONGEST_NAME + 1] = {0};
    unz_file_info64 info;
    if (unzGetCurrentFileInfo64(zip, &info, name, LONGEST_NAME, NULL, 0, NULL, 0) != UNZ_OK)
        return false;
    lua_newtable(L);
    bl_set_string(L, "name", name);
    bl_set_integer(L, "place", (lua_Integer)unzGetOffset64(zip));
    bl_set_number(L, "size", (lua_Number)info.uncompressed_size);
    bl_set_number(L, "packed_size", (lua_Number)info.compressed_size);
    bl_set_boolean(L, "is_encrypted", info.flag & 1);
    bl_set_boolean(L, "is_supported",
                   !info.compression_method || info.compression_method == Z_DEFLATED);
    return true;
}

static int list_entries(lua_State *L) {
    unzFile zip = check_open(L, ZIP_TYPE);
    lua_Integer most = luaL_checkinteger(L, 2), count = 0;
    lua_newtable(L);
    int status = unzGoToFirstFile(zip);
    for (; status == UNZ_OK && count < most && push_entry(L, zip); status = unzGoToNextFile(zip))
        lua_rawseti(L, -2, ++count);
    if (status == UNZ_END_OF_LIST_OF_FILE || count == most) return 1;
    return bl_push_message(L, "its list of files is corrupt");
}

static int start_entry(lua_State *L) {
    unzFile zip = check_open(L, ZIP_TYPE);
    if (unzSetOffset64(zip, (ZPOS64_T)luaL_checkinteger(L, 2)) != UNZ_OK ||
        unzOpenCurrentFile(zip) != UNZ_OK)
        return bl_push_message(L, "a file's header is corrupt");
    lua_pushboolean(L, true);
    return 1;
}

static int read_zip(lua_State *L) {
    unzFile zip = check_open(L, ZIP_TYPE);
    luaL_Buffer buffer;
    int size = unzReadCurrentFile(zip, luaL_buffinitsize(L, &buffer, PIECE), PIECE);
    if (size > 0) return luaL_pushresultsize(&buffer, (size_t)size), 1;
    /* minizip tests the checksum only if the data was as long as its entry says. */
    bool is_whole = size == 0 && unzeof(zip) == 1;
    return unzCloseCurrentFile(zip) == UNZ_OK && is_whole
               ? 0
               : bl_push_message(L, "its data is corrupt");
}

BL_MODULE(archive) {
    static const luaL_Reg functions[] = {{"open_gzip", open_gzip}, {"open_zip", open_zip}, {0}};
    static const luaL_Reg gzip_methods[] = {
        {"read", read_gzip},
        {"offset", gzip_offset},
        {"__close", close_gzip},
        {"__gc", close_gzip},
        {0},
    };
    static const luaL_Reg zip_methods[] = {
        {"entries", list_entries}, {"start", start_entry}, {"read", read_zip},
        {"__close", close_zip},    {"__gc", close_zip},    {0},
    };
    bl_define_class(L, GZIP_TYPE, gzip_methods);
    bl_define_class(L, ZIP_TYPE, zip_methods);
    luaL_newlib(L, functions);
    return 1;
}
