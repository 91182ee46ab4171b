/* benchlab.core.channel: whole messages between benchlab and a worker. */
#include "os/channel.h"
#include "bind/module.h"

#define CHANNEL "benchlab.channel"

typedef struct {
    bl_channel channel;
    bool open;
    /* A worker's end closes only with the process, which tells the parent that it has gone. */
    bool stays_open;
} handle;

static const bl_channel *check_channel(lua_State *L) {
    handle *h = luaL_checkudata(L, 1, CHANNEL);
    luaL_argcheck(L, h->open, 1, "the channel is closed");
    return &h->channel;
}

static int close_stream(lua_State *L) {
    return luaL_fileresult(L, fclose(((luaL_Stream *)lua_touserdata(L, 1))->f) == 0, NULL);
}

static int open_pair(lua_State *L) {
    handle *h = bl_push_object(L, sizeof *h, CHANNEL);
    luaL_Stream *theirs = bl_push_object(L, sizeof *theirs, LUA_FILEHANDLE);
    bl_error error;
    if (!bl_channel_open(&h->channel, &theirs->f, &error)) return bl_push_failure(L, &error);
    h->open = true;
    theirs->closef = close_stream;
    return 2;
}

static int adopt(lua_State *L) {
    handle *h = bl_push_object(L, sizeof *h, CHANNEL);
    bl_error error;
    if (!bl_channel_adopt(&h->channel, &error)) return bl_push_failure(L, &error);
    h->open = h->stays_open = true;
    return 1;
}

/* The length and the text go in one write, so that the reader wakes once. */
static int send_message(lua_State *L) {
    const bl_channel *channel = check_channel(L);
    size_t size;
    const char *text = luaL_checklstring(L, 2, &size);
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    luaL_addlstring(&buffer, (const char *)&size, sizeof size);
    luaL_addlstring(&buffer, text, size);
    lua_pushboolean(L, bl_channel_write(channel, luaL_buffaddr(&buffer), luaL_bufflen(&buffer)));
    return 1;
}

static int receive(lua_State *L) {
    const bl_channel *channel = check_channel(L);
    size_t size;
    if (!bl_channel_read(channel, &size, sizeof size)) return 0;
    luaL_Buffer buffer;
    if (!bl_channel_read(channel, luaL_buffinitsize(L, &buffer, size), size)) return 0;
    luaL_pushresultsize(&buffer, size);
    return 1;
}

static int wait_for(lua_State *L) {
    lua_pushboolean(L, bl_channel_wait(check_channel(L), (int64_t)luaL_checknumber(L, 2)));
    return 1;
}

static int close_handle(lua_State *L) {
    handle *h = luaL_checkudata(L, 1, CHANNEL);
    if (h->open && !h->stays_open) bl_channel_close(&h->channel);
    h->open = false;
    return 0;
}

BL_MODULE(channel) {
    static const luaL_Reg methods[] = {
        {"send", send_message},
        {"receive", receive},
        {"wait", wait_for},
        {"close", close_handle},
        {"__gc", close_handle},
        {"__close", close_handle},
        {0},
    };
    static const luaL_Reg functions[] = {{"open", open_pair}, {"adopt", adopt}, {0}};
    bl_define_class(L, CHANNEL, methods);
    luaL_newlib(L, functions);
    return 1;
}
