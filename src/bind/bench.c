/* benchlab.core.bench: a case's sampler, whose hooks, counters and clock may be Lua functions. */
#include "bench/calls.h"
#include "bind/bench/case.h"

#include <math.h>
#include <string.h>

#define CASE "benchlab.case"

/* A case's user values. While one of its methods runs, it is that method's first argument. */
enum { RUN = 1, RESET, CLOCK, PARAMETERS, TEXTS, DATA, COUNTERS, FAILURE, SLOTS = FAILURE };

typedef struct lua_case lua_case;

/* A suite's own counter: a native hook, or else the function at `index` in COUNTERS. */
typedef struct {
    bl_counter counter;
    lua_case *owner;
    bl_hook *hook;
    int index;
} custom_counter;

struct lua_case {
    bl_sampler sampler;
    lua_State *L;
    int self; /* where the case is on the stack of the C function that L is running */
    custom_counter customs[BL_MOST_TOTALS];
};

/* The registry holds the case that is running under this address, for `suspend`. */
static const char running;

static lua_case *check_case(lua_State *L, int index) {
    lua_case *c = luaL_checkudata(L, index, CASE);
    c->L = L;
    c->self = index;
    return c;
}

bl_sampler *bl_check_sampler(lua_State *L, int index) {
    return luaL_checkudata(L, index, CASE);
}

/* Calls the function on the stack. An error fails the case, and never unwinds through the core. */
static bool call(lua_case *c, int arguments, int results) {
    lua_State *L = c->L;
    int self = c->self;
    bool ok = lua_pcall(L, arguments, results, 0) == LUA_OK;
    c->L = L; /* `suspend` may have run meanwhile */
    c->self = self;
    if (ok) return true;
    if (c->sampler.c.error) {
        lua_pop(L, 1);
    } else {
        c->sampler.c.error = "";
        lua_setiuservalue(L, self, FAILURE);
    }
    return false;
}

static int64_t call_slot(bl_case *base, int slot) {
    lua_case *c = (lua_case *)base;
    lua_getiuservalue(c->L, c->self, slot);
    lua_pushinteger(c->L, (lua_Integer)base->n);
    call(c, 1, 0);
    return 0;
}

static int64_t run_lua(bl_case *base) {
    return call_slot(base, RUN);
}

static int64_t reset_lua(bl_case *base) {
    return call_slot(base, RESET);
}

static int64_t clock_lua(bl_sampler *sampler) {
    lua_case *c = (lua_case *)sampler;
    lua_getiuservalue(c->L, c->self, CLOCK);
    if (!call(c, 0, 1)) return 0;
    int64_t now = (int64_t)lua_tonumber(c->L, -1);
    lua_pop(c->L, 1);
    return now;
}

static bool read_custom(bl_counter *counter, bl_total *totals, bl_error *error) {
    const custom_counter *custom = (custom_counter *)counter;
    lua_case *c = custom->owner;
    lua_State *L = c->L;
    if (custom->hook) {
        totals[0] = (bl_total)custom->hook(&c->sampler.c);
        return true;
    }
    lua_getiuservalue(L, c->self, COUNTERS);
    lua_rawgeti(L, -1, custom->index);
    lua_remove(L, -2);
    if (!call(c, 0, 1)) return bl_fail(error, "a counter failed");
    totals[0] = lua_isinteger(L, -1) ? (bl_total)lua_tointeger(L, -1) : lua_tonumber(L, -1);
    bool is_total = lua_type(L, -1) == LUA_TNUMBER && isfinite(totals[0]);
    lua_pop(L, 1);
    return is_total || bl_fail(error, "a counter must return its running total, a finite number");
}

/* Raises the case's failure, if it has one, and clears it so that `teardown` can still run. */
static void raise_failure(lua_State *L, lua_case *c) {
    const char *message = c->sampler.c.error;
    if (!message) return;
    c->sampler.c.error = NULL;
    if (lua_getiuservalue(L, 1, FAILURE) == LUA_TNIL) lua_pushstring(L, message);
    lua_pushnil(L);
    lua_setiuservalue(L, 1, FAILURE);
    lua_error(L);
}

static void set_parameters(lua_State *L, lua_case *c, int self) {
    size_t count = lua_rawlen(L, 1);
    bl_parameter *parameters = lua_newuserdatauv(L, count * sizeof *parameters, 0);
    lua_setiuservalue(L, self, PARAMETERS);
    for (size_t i = 0; i < count; i++) {
        bl_parameter *p = &parameters[i];
        luaL_argcheck(L, lua_rawgeti(L, 1, (lua_Integer)i + 1) == LUA_TTABLE, 1, "not all tables");
        bool named = lua_getfield(L, -1, "name") == LUA_TSTRING;
        luaL_argcheck(L, lua_getfield(L, -2, "text") == LUA_TSTRING && named, 1, "no name or text");
        int is_number = lua_getfield(L, -3, "number") == LUA_TNUMBER, is_integer;
        p->name = lua_tostring(L, -3);
        p->value = (bl_value){lua_tostring(L, -2), lua_tonumber(L, -1),
                              lua_tointegerx(L, -1, &is_integer)};
        p->form = is_integer ? BL_AS_INTEGER : is_number ? BL_AS_NUMBER : BL_AS_TEXT;
        lua_pop(L, 4);
    }
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, self, TEXTS);
    c->sampler.parameters = parameters;
    c->sampler.parameter_count = count;
}

static int new_case(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    uint64_t seed = (uint64_t)luaL_checkinteger(L, 2);
    lua_settop(L, 3);
    lua_case *c = lua_newuserdatauv(L, sizeof *c, SLOTS);
    bl_sampler_init(&c->sampler, seed);
    luaL_setmetatable(L, CASE);
    set_parameters(L, c, 4);
    if (!lua_isnil(L, 3)) c->sampler.now = c->sampler.clock = clock_lua;
    lua_pushvalue(L, 3);
    lua_setiuservalue(L, 4, CLOCK);
    return 1;
}

static int call_hook(lua_State *L) {
    lua_case *c = check_case(L, 1);
    (*(bl_hook **)luaL_checkudata(L, 2, BL_HOOK_TYPE))(&c->sampler.c);
    raise_failure(L, c);
    return 0;
}

static int set_data(lua_State *L) {
    bl_case *c = &check_case(L, 1)->sampler.c;
    const bl_native_buffer *buffer = luaL_testudata(L, 2, BL_BUFFER_TYPE);
    if (buffer) {
        c->data = buffer->bytes;
        c->size = buffer->size;
    } else if (lua_type(L, 2) == LUA_TSTRING) {
        c->data = (void *)lua_tolstring(L, 2, &c->size);
    }
    lua_settop(L, 2);
    lua_setiuservalue(L, 1, DATA);
    return 0;
}

static bl_hook *keep_hook(lua_State *L, int index, int slot, bl_hook *through_lua) {
    lua_pushvalue(L, index);
    lua_setiuservalue(L, 1, slot);
    return lua_isfunction(L, index) ? through_lua
                                    : *(bl_hook **)luaL_checkudata(L, index, BL_HOOK_TYPE);
}

static int bind_hooks(lua_State *L) {
    bl_sampler *s = &check_case(L, 1)->sampler;
    lua_settop(L, 3);
    s->run = keep_hook(L, 2, RUN, run_lua);
    s->reset = lua_isnil(L, 3) ? NULL : keep_hook(L, 3, RESET, reset_lua);
    return 0;
}

static int count(lua_State *L) {
    lua_case *c = check_case(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    size_t length = lua_rawlen(L, 2);
    luaL_argcheck(L, length <= BL_MOST_TOTALS, 2, "too many counters");
    bl_counter *counters[BL_MOST_TOTALS];
    for (int i = 0; i < (int)length; i++) {
        lua_rawgeti(L, 2, i + 1);
        bl_counter **shared = luaL_testudata(L, -1, BL_COUNTER_TYPE);
        bl_hook **hook = luaL_testudata(L, -1, BL_HOOK_TYPE);
        c->customs[i] =
            (custom_counter){{.width = 1, .read = read_custom}, c, hook ? *hook : NULL, i + 1};
        counters[i] = shared ? *shared : &c->customs[i].counter;
        lua_pop(L, 1);
    }
    bl_sampler_set_counters(&c->sampler, counters, length);
    raise_failure(L, c);
    lua_settop(L, 2);
    lua_setiuservalue(L, 1, COUNTERS);
    return 0;
}

static lua_case *begin_running(lua_State *L) {
    lua_case *c = check_case(L, 1);
    luaL_argcheck(L, c->sampler.run, 1, "no hooks are bound");
    lua_pushvalue(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &running);
    return c;
}

static int calibrate(lua_State *L) {
    int64_t warmup = (int64_t)luaL_checknumber(L, 2), sample = (int64_t)luaL_checknumber(L, 3);
    lua_case *c = begin_running(L);
    uint64_t n = 0;
    bl_sampler_calibrate(&c->sampler, warmup, sample, &n);
    raise_failure(L, c);
    lua_pushinteger(L, (lua_Integer)n);
    return 1;
}

static int run(lua_State *L) {
    uint64_t n = (uint64_t)luaL_checkinteger(L, 2);
    lua_case *c = begin_running(L);
    int64_t preempted = bl_sampler_run_watched(&c->sampler, n);
    raise_failure(L, c);
    const bl_batch *batch = &c->sampler.batch;
    lua_pushinteger(L, batch->time);
    lua_pushinteger(L, batch->elapsed_ns);
    if (preempted < 0)
        lua_pushnil(L);
    else
        lua_pushinteger(L, preempted);
    lua_pushinteger(L, (lua_Integer)batch->suspensions);
    return 4;
}

static int scheduling(lua_State *L) {
    const bl_batch *batch = &bl_check_sampler(L, 1)->batch;
    lua_pushinteger(L, batch->scheduling.cpu_ns);
    lua_pushinteger(L, batch->scheduling.other_threads_ns);
    lua_pushinteger(L, batch->delay_ns);
    lua_pushinteger(L, batch->scheduling.waits);
    lua_pushinteger(L, batch->scheduling.preemptions);
    return 5;
}

static int total(lua_State *L) {
    const bl_sampler *s = bl_check_sampler(L, 1);
    lua_Integer index = luaL_checkinteger(L, 2);
    luaL_argcheck(L, index >= 1 && (size_t)index <= s->width, 2, "no such total");
    lua_pushnumber(L, (lua_Number)s->batch.totals[index - 1]);
    return 1;
}

static void push_calls(lua_State *L, const bl_calls *calls) {
    lua_newtable(L);
    bl_set_integer(L, "p50", bl_calls_quantile(calls, 0.5));
    bl_set_integer(L, "p99", bl_calls_quantile(calls, 0.99));
    bl_set_integer(L, "p999", bl_calls_quantile(calls, 0.999));
    bl_set_integer(L, "max", calls->max);
    lua_newtable(L);
    for (size_t i = 0; i < calls->rank_count; i++) {
        lua_newtable(L);
        bl_set_integer(L, "min", calls->ranks[i].min);
        bl_set_number(L, "mean", calls->ranks[i].sum / (double)calls->rounds);
        bl_set_integer(L, "at_min", (lua_Integer)calls->ranks[i].at_min);
        bl_set_integer(L, "n", (lua_Integer)calls->rounds);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "ranks");
}

static int time_calls(lua_State *L) {
    lua_Integer ranks = luaL_checkinteger(L, 2), rounds = luaL_optinteger(L, 3, LUA_MAXINTEGER);
    int64_t duration = lua_isnoneornil(L, 4) ? INT64_MAX : (int64_t)luaL_checknumber(L, 4);
    luaL_argcheck(L, ranks >= 1 && ranks <= BL_MOST_RANKS, 2, "too many or too few ranks");
    lua_case *c = begin_running(L);
    bl_calls *calls = memset(lua_newuserdatauv(L, sizeof *calls, 0), 0, sizeof *calls);
    calls->rank_count = (size_t)ranks;
    bl_calls_time(calls, &c->sampler, (uint64_t)rounds, duration);
    raise_failure(L, c);
    push_calls(L, calls);
    return 1;
}

static int suspend(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &running);
    lua_insert(L, 1);
    bl_case *c = lua_isnil(L, 1) ? NULL : &check_case(L, 1)->sampler.c;
    if (c) c->suspend(c);
    int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (c) c->resume(&check_case(L, 1)->sampler.c);
    return status == LUA_OK ? lua_gettop(L) - 1 : lua_error(L);
}

BL_MODULE(bench) {
    static const luaL_Reg methods[] = {
        {"call", call_hook},        {"set_data", set_data},
        {"bind", bind_hooks},       {"count", count},
        {"calibrate", calibrate},   {"run", run},
        {"total", total},           {"time_calls", time_calls},
        {"scheduling", scheduling}, {0},
    };
    static const luaL_Reg functions[] = {{"case", new_case}, {"suspend", suspend}, {0}};
    bl_define_class(L, CASE, methods);
    luaL_newlib(L, functions);
    bl_set_integer(L, "MOST_RANKS", BL_MOST_RANKS);
    return 1;
}
