/* What a query needs from Lua: bound values, and calls into Lua whose errors do not unwind the
 * query. */
#include "bind/table/binding.h"

typedef struct {
    const bl_typed *arguments;
    int count;
    bool as_boolean;
    bl_typed *result;
} closure_call;

/* A bound function stays on the Lua stack, and is identified by its index there. */
static bl_binding lookup(bl_host *base, const char *name, bl_typed *out) {
    const bl_lua_host *host = (bl_lua_host *)base;
    lua_State *L = host->L;
    if (!host->bindings || !lua_checkstack(L, LUA_MINSTACK)) return BL_UNBOUND;
    lua_pushstring(L, name);
    int type = lua_rawget(L, host->bindings);
    if (type == LUA_TFUNCTION) {
        out->value = lua_gettop(L);
        return BL_BOUND_FUNCTION;
    }
    bool usable = bl_to_value(L, -1, out);
    lua_pop(L, 1);
    return type == LUA_TNIL ? BL_UNBOUND : usable ? BL_BOUND_VALUE : BL_BOUND_UNUSABLE;
}

static int call_protected(lua_State *L) {
    const closure_call *call = lua_touserdata(L, 1);
    for (int i = 0; i < call->count; i++)
        bl_push_value(L, call->arguments[i].kind, call->arguments[i].value);
    lua_call(L, call->count, 1);
    if (call->as_boolean)
        lua_pushboolean(L, lua_toboolean(L, -1));
    else if (lua_isinteger(L, -1)) /* a column has one type, and the next row may give a fraction */
        lua_pushnumber(L, lua_tonumber(L, -1));
    if (!bl_to_value(L, -1, call->result) || call->result->kind.target)
        return luaL_error(L,
                          "a function in a query must return a number, a string, a boolean or nil");
    return 0;
}

/* Calls the function that lies below its two arguments. */
static bool call_safely(bl_host *host, lua_State *L) {
    return lua_pcall(L, 2, 0, 0) == LUA_OK ||
           bl_fail(&host->error, "%s",
                   lua_isstring(L, -1) ? lua_tostring(L, -1) : "a function failed");
}

static bool call(bl_host *base, bl_value function, const bl_typed *arguments, int count,
                 bool as_boolean, bl_typed *result) {
    lua_State *L = ((bl_lua_host *)base)->L;
    lua_pushcfunction(L, call_protected);
    lua_pushlightuserdata(L, &(closure_call){arguments, count, as_boolean, result});
    lua_pushvalue(L, (int)function);
    return call_safely(base, L);
}

/* Their addresses are keys of the registry. */
static const char watched_chunks = 0, watcher = 1;

int bl_lua_watch_comparisons(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_settop(L, 2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &watcher);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &watched_chunks);
    return 0;
}

static int call_watcher(lua_State *L) {
    enum { QUERY_CALLER = 2 }; /* below this function and the table's method */
    const bl_node *column = lua_touserdata(L, 1), *string = lua_touserdata(L, 2);
    lua_Debug caller;
    if (!lua_getstack(L, QUERY_CALLER, &caller) || !lua_getinfo(L, "S", &caller)) return 0;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &watched_chunks);
    if (lua_getfield(L, -1, caller.source) == LUA_TNIL) return 0;

    bl_column *origin = bl_column_origin(column->column);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &watcher);
    lua_newtable(L);
    bl_set_string(L, "chunk", caller.source);
    bl_set_boolean(L, "bound", string->at[0] == '$');
    bl_set_integer(L, "id", (lua_Integer)(uintptr_t)origin);
    lua_pushlstring(L, column->at, (size_t)(column->end - column->at));
    lua_setfield(L, -2, "column");
    bl_push_value(L, string->kind, string->constant);
    lua_setfield(L, -2, "string");
    bl_table *values = &bl_push_table(L)->table;
    *values = bl_table_of(bl_store_new(origin->rows));
    if (!bl_store_put(values->store, "value", NULL, bl_column_retain(origin)))
        return luaL_error(L, "out of memory");
    lua_setfield(L, -2, "values");
    lua_call(L, 1, 0);
    return 0;
}

static bool compared(bl_host *base, const bl_node *column, const bl_node *string) {
    lua_State *L = ((bl_lua_host *)base)->L;
    bool is_watched = lua_rawgetp(L, LUA_REGISTRYINDEX, &watcher) != LUA_TNIL;
    lua_pop(L, 1);
    if (!is_watched) return true;
    lua_pushcfunction(L, call_watcher);
    lua_pushlightuserdata(L, (void *)column);
    lua_pushlightuserdata(L, (void *)string);
    return call_safely(base, L);
}

void bl_lua_host_init(bl_lua_host *host, lua_State *L, int bindings) {
    if (bindings && lua_isnoneornil(L, bindings)) bindings = 0;
    if (bindings) luaL_checktype(L, bindings, LUA_TTABLE);
    host->host.pool = bl_lua_pool(L);
    host->host.lookup = lookup;
    host->host.call = call;
    host->host.compared = compared;
    host->host.by_position = false;
    host->L = L;
    host->bindings = bindings;
}

bl_lua_table *bl_lua_query_start(bl_lua_host *host, lua_State *L, int count, bool has_bindings) {
    lua_settop(L, count);
    bl_lua_host_init(host, L, has_bindings ? count : 0);
    host->result = count + 1;
    return bl_push_table(L);
}

int bl_lua_query_finish(bl_lua_host *host, bool done) {
    enum { MIN_BYTES_TO_REPORT = 16 << 10 };
    lua_State *L = host->L;
    if (!done) return luaL_error(L, "%s", host->host.error.message);
    lua_settop(L, host->result);
    size_t bytes = bl_table_owned_bytes(lua_touserdata(L, -1));
    if (bytes > MIN_BYTES_TO_REPORT) lua_gc(L, LUA_GCSTEP, (int)BL_MIN(bytes >> 10, 1 << 20));
    return 1;
}
