/* benchlab.core.regex: regular expressions as Go's tools take them, by PCRE2. */
#include "bind/module.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#define PCRE2_STATIC
#include <pcre2.h>

#define REGEX "benchlab.regex"

typedef struct {
    pcre2_code *code;
    pcre2_match_data *match;
} regex;

static void describe(int code, bl_error *error) {
    pcre2_get_error_message(code, (PCRE2_UCHAR *)error->message, sizeof error->message);
}

static int compile(lua_State *L) {
    size_t length, at;
    PCRE2_SPTR pattern = (PCRE2_SPTR)luaL_checklstring(L, 1, &length);
    regex *r = bl_push_object(L, sizeof *r, REGEX);
    int code = PCRE2_ERROR_NOMEMORY;
    r->code = pcre2_compile(pattern, length, PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &at, NULL);
    r->match = r->code ? pcre2_match_data_create(1, NULL) : NULL;
    if (r->match) return 1;
    bl_error error;
    describe(code, &error);
    return bl_push_failure(L, &error);
}

static int matches(lua_State *L) {
    const regex *r = luaL_checkudata(L, 1, REGEX);
    size_t length;
    PCRE2_SPTR subject = (PCRE2_SPTR)luaL_checklstring(L, 2, &length);
    int code = pcre2_match(r->code, subject, length, 0, 0, r->match, NULL);
    if (code < PCRE2_ERROR_NOMATCH) {
        bl_error error;
        describe(code, &error);
        lua_pushfstring(L, "a regular expression failed on '%s': %s", subject, error.message);
        return lua_error(L);
    }
    lua_pushboolean(L, code >= 0);
    return 1;
}

static int free_regex(lua_State *L) {
    regex *r = luaL_checkudata(L, 1, REGEX);
    pcre2_match_data_free(r->match);
    pcre2_code_free(r->code);
    *r = (regex){0};
    return 0;
}

BL_MODULE(regex) {
    static const luaL_Reg methods[] = {{"matches", matches}, {"__gc", free_regex}, {0}};
    static const luaL_Reg functions[] = {{"compile", compile}, {0}};
    bl_define_class(L, REGEX, methods);
    luaL_newlib(L, functions);
    return 1;
}
