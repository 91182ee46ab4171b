/* benchlab.core.gzip: compression, by zlib. */
#include "bind/module.h"

#include <limits.h>
#include <zlib.h>

static int compress_string(lua_State *L) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8, WRAPPER_BYTES = 32 };
    size_t size;
    const char *bytes = luaL_checklstring(L, 1, &size);
    luaL_argcheck(L, size < INT_MAX, 1, "too long");
    uInt room = (uInt)compressBound((uLong)size) + WRAPPER_BYTES;
    luaL_Buffer buffer;
    z_stream stream = {.next_in = (Bytef *)bytes,
                       .avail_in = (uInt)size,
                       .next_out = (Bytef *)luaL_buffinitsize(L, &buffer, room),
                       .avail_out = room};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    if (status == Z_OK) status = deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    if (status != Z_STREAM_END) return luaL_error(L, "cannot compress: %s", zError(status));
    luaL_pushresultsize(&buffer, stream.total_out);
    return 1;
}

BL_MODULE(gzip) {
    static const luaL_Reg functions[] = {{"compress", compress_string}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
