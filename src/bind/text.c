/* benchlab.core.text: encodings, escapes and suggestions. */
#include "base/text.h"
#include "bind/module.h"

#include <string.h>

static void add_character(luaL_Buffer *buffer, uint32_t character) {
    luaL_addsize(buffer, bl_utf8_write(character, luaL_prepbuffsize(buffer, 4)));
}

static int printable(lua_State *L) {
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length), *end = text + length;
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    while (text < end) {
        uint32_t character = bl_utf8_read(&text, end);
        add_character(&buffer, bl_is_control(character) ? BL_REPLACEMENT_CHARACTER : character);
    }
    luaL_pushresult(&buffer);
    return 1;
}

static int width(lua_State *L) {
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    lua_pushinteger(L, (lua_Integer)bl_text_width(text, length));
    return 1;
}

static int decode(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 1, &size);
    bl_byte_order order = strncmp(bytes, "\xFE\xFF", 2) == 0 ? BL_BIG_ENDIAN : BL_LITTLE_ENDIAN;
    if (order == BL_BIG_ENDIAN || strncmp(bytes, "\xFF\xFE", 2) == 0) {
        luaL_Buffer buffer;
        char *out = luaL_buffinitsize(L, &buffer, size / 2 * 3);
        luaL_pushresultsize(&buffer,
                            bl_utf16_to_utf8((const uint8_t *)bytes + 2, size / 2 - 1, order, out));
    } else if (strncmp(bytes, "\xEF\xBB\xBF", 3) == 0) {
        lua_pushlstring(L, bytes + 3, size - 3);
    } else {
        lua_settop(L, 1);
    }
    return 1;
}

/* A text file that was written in text mode twice has two carriage returns before each line feed.
 */
static int with_line_feeds(lua_State *L) {
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size), *end = text + size;
    const char *found = memchr(text, '\r', size);
    if (!found) return lua_settop(L, 1), 1;
    luaL_Buffer buffer;
    luaL_buffinitsize(L, &buffer, size);
    for (; found; found = memchr(text, '\r', (size_t)(end - text))) {
        luaL_addlstring(&buffer, text, (size_t)(found - text));
        luaL_addchar(&buffer, '\n');
        /* Lua's strings end with a zero byte, which stops these looks ahead. */
        text = found + (found[1] == '\n' ? 2 : found[1] == '\r' && found[2] == '\n' ? 3 : 1);
    }
    luaL_addlstring(&buffer, text, (size_t)(end - text));
    luaL_pushresult(&buffer);
    return 1;
}

static int json_string(lua_State *L) {
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length), *end = text + length;
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    luaL_addchar(&buffer, '"');
    while (text < end) {
        size_t plain = bl_json_plain_length(text, (size_t)(end - text));
        luaL_addlstring(&buffer, text, plain);
        text += plain;
        if (text < end)
            luaL_addsize(&buffer, bl_json_escape(&text, end, luaL_prepbuffsize(&buffer, 8)));
    }
    luaL_addchar(&buffer, '"');
    luaL_pushresult(&buffer);
    return 1;
}

static int exact(lua_State *L) {
    char digits[BL_NUMBER_SIZE];
    if (lua_isinteger(L, 1))
        lua_pushfstring(L, "%I", lua_tointeger(L, 1));
    else
        lua_pushlstring(L, digits, bl_format_double(luaL_checknumber(L, 1), digits));
    return 1;
}

static int suggest(lua_State *L) {
    const char *word = luaL_checkstring(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    size_t count = lua_rawlen(L, 2);
    const char **names = bl_push_strings(L, 2);
    char advice[512];
    bl_suggest(word, names, count, advice, sizeof advice);
    lua_pushstring(L, advice);
    return 1;
}

BL_MODULE(text) {
    static const luaL_Reg functions[] = {
        {"printable", printable},     {"width", width},
        {"decode", decode},           {"with_line_feeds", with_line_feeds},
        {"json_string", json_string}, {"exact", exact},
        {"suggest", suggest},         {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
