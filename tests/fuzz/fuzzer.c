/* libFuzzer's entry points. BENCHLAB_FUZZ names a target in tests/fuzz/targets/, which is Lua. */
#include "bind/embedded.h"
#include "bind/module.h"
#include "readers/etl/decompress.h"

#include <lualib.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static lua_State *state;

/* Half of the parsing is Lua, which the compiler cannot instrument. So its lines are counted here,
 * where libFuzzer looks for more coverage. */
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t lines[1 << 15];

static void count_line(lua_State *L, lua_Debug *at) {
    lua_getinfo(L, "S", at);
    size_t place =
        at->srclen * 7919 + (size_t)at->source[at->srclen > 6 ? at->srclen - 6 : 0] * 613;
    lines[(place + (size_t)at->currentline) % sizeof lines] = 1;
}

static int watch_lines(lua_State *L) {
    lua_sethook(L, count_line, LUA_MASKLINE, 0);
    return 0;
}

/* The blocks have no more room than the decompressors are promised. */
static int decompress(lua_State *L) {
    size_t in_size, size = (size_t)luaL_checkinteger(L, 3);
    const char *method = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &in_size);
    uint8_t *in = calloc(1, in_size + BL_DECOMPRESS_SLACK),
            *out = malloc(size + BL_DECOMPRESS_SLACK);
    if (!in || !out) abort();
    memcpy(in, bytes, in_size);
    size = (*method == 'x' ? bl_xpress_decompress : bl_lznt1_decompress)(in, in_size, out, size);
    lua_pushlstring(L, (const char *)out, size);
    free(in);
    free(out);
    return 1;
}

static void call(int arguments, int results) {
    if (lua_pcall(state, arguments, results, 0) == LUA_OK) return;
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
    abort();
}

/* What is still allocated after this is a leak. */
static void close_state(void) {
    lua_close(state);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    state = luaL_newstate();
    luaL_openlibs(state);
    bl_embedded_install(state);
    static const luaL_Reg natives[] = {
        {"watch_lines", watch_lines}, {"decompress", decompress}, {0}};
    luaL_loadfile(state, "tests/fuzz/start.lua");
    luaL_newlib(state, natives);
    call(1, 1);
    atexit(close_state);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    lua_pushvalue(state, -1);
    lua_pushlstring(state, (const char *)bytes, size);
    call(1, 0);
    return 0;
}
