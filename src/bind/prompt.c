/* benchlab.core.prompt: the line editor, and calls that Ctrl-C cancels. */
#include "bind/module.h"
#include "os/terminal.h"
#include "prompt/editor.h"

enum { COMPLETER = 2, MOST_COMPLETIONS = 512 };

static int open_editor(lua_State *L) {
    return bl_editor_open(luaL_optstring(L, 1, NULL)) ? 0
                                                      : luaL_error(L, "cannot set up the terminal");
}

/* The completer's results stay on the stack, which keeps their strings alive. */
static bl_completions complete(void *context, const char *line, size_t length) {
    static const char *words[MOST_COMPLETIONS];
    lua_State *L = context;
    lua_settop(L, COMPLETER);
    lua_pushvalue(L, COMPLETER);
    lua_pushlstring(L, line, length);
    bl_completions completions = {.words = words};
    if (lua_pcall(L, 1, 2, 0) != LUA_OK || !lua_istable(L, -2)) return completions;
    completions.typed = (size_t)lua_tointeger(L, -1);
    for (; completions.count < MOST_COMPLETIONS &&
           lua_rawgeti(L, COMPLETER + 1, (lua_Integer)completions.count + 1) == LUA_TSTRING;
         lua_pop(L, 1))
        words[completions.count++] = lua_tostring(L, -1);
    return completions;
}

static int read_line(lua_State *L) {
    const char *prompt = luaL_checkstring(L, 1);
    luaL_checktype(L, COMPLETER, LUA_TFUNCTION);
    size_t length;
    bl_interrupt_catch(BL_ONLY_CTRL_C, NULL);
    const char *line = bl_editor_read(prompt, complete, L, &length);
    if (line) {
        lua_pushlstring(L, line, length);
        return 1;
    }
    luaL_pushfail(L);
    lua_pushstring(L, bl_interrupted() ? "interrupted" : "ended");
    return 2;
}

static lua_State *running;

static void raise_interrupt(lua_State *L, lua_Debug *where) {
    (void)where;
    lua_sethook(L, NULL, 0, 0);
    luaL_error(L, "interrupted");
}

/* Setting a hook is the one thing that Lua allows in a signal handler. Queries watch the flag. */
static void stop_lua(void) {
    lua_sethook(running, raise_interrupt, LUA_MASKCOUNT, 1);
}

static int call(lua_State *L) {
    lua_settop(L, 2);
    lua_rotate(L, 1, 1);
    running = L;
    bl_interrupt_catch(BL_ONLY_CTRL_C, stop_lua);
    bool done = lua_pcall(L, 0, 0, 1) == LUA_OK;
    bl_interrupt_catch(BL_ONLY_CTRL_C, NULL);
    lua_sethook(L, NULL, 0, 0);
    lua_pushboolean(L, done);
    lua_replace(L, 1);
    return lua_gettop(L);
}

BL_MODULE(prompt) {
    static const luaL_Reg functions[] = {
        {"open", open_editor}, {"read", read_line}, {"call", call}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
