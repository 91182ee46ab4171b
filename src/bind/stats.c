/* benchlab.core.stats: summaries and tests of lists of numbers, which it never reorders. */
#include "bind/module.h"
#include "stats/ranks.h"
#include "stats/summary.h"

#include <math.h>

/* Room on the stack for a short list, which most are. */
typedef struct {
    double values[64];
} room;

/* Copies the list at `index` into the room, or else into a userdata that it pushes. */
static double *check_values(lua_State *L, int index, room *spare, size_t *count) {
    luaL_checktype(L, index, LUA_TTABLE);
    *count = lua_rawlen(L, index);
    luaL_argcheck(L, *count > 0, index, "no values");
    size_t size = *count * sizeof(double);
    double *values = size <= sizeof *spare ? spare->values : lua_newuserdatauv(L, size, 0);
    for (size_t i = 0; i < *count; i++) {
        bool is_number = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TNUMBER;
        values[i] = lua_tonumber(L, -1);
        luaL_argcheck(L, is_number && isfinite(values[i]), index, "not all finite numbers");
        lua_pop(L, 1);
    }
    return values;
}

static double check_share(lua_State *L, int index) {
    double share = luaL_checknumber(L, index);
    luaL_argcheck(L, share >= 0 && share <= 1, index, "not from 0 to 1");
    return share;
}

static int summary(lua_State *L) {
    static const char *const trimmings[] = {"keep", "trim", "trim-severe", NULL};
    bl_trimming trimming = (bl_trimming)luaL_checkoption(L, 2, "keep", trimmings);
    size_t count;
    room spare;
    double *values = check_values(L, 1, &spare, &count);
    bl_summary s = bl_summarize(values, count, trimming);
    const struct {
        const char *name;
        double value;
    } figures[] = {
        {"mean", s.mean},     {"median", s.median}, {"min", s.min}, {"max", s.max},
        {"stddev", s.stddev}, {"mad", s.mad},       {"p1", s.p1},   {"p5", s.p5},
        {"p25", s.p25},       {"p75", s.p75},       {"p95", s.p95}, {"p99", s.p99},
        {"iqr", s.iqr},       {"cv", s.cv},
    };
    lua_newtable(L);
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        bl_set_number(L, figures[i].name, figures[i].value);
    bl_set_integer(L, "n", (lua_Integer)s.n);
    bl_set_integer(L, "trimmed", (lua_Integer)s.trimmed);
    lua_newtable(L);
    bl_set_integer(L, "low_severe", (lua_Integer)s.low_severe);
    bl_set_integer(L, "low_mild", (lua_Integer)s.low_mild);
    bl_set_integer(L, "high_mild", (lua_Integer)s.high_mild);
    bl_set_integer(L, "high_severe", (lua_Integer)s.high_severe);
    lua_setfield(L, -2, "outliers");
    return 1;
}

static int quantile(lua_State *L) {
    double share = check_share(L, 2);
    size_t count;
    room spare;
    double *values = check_values(L, 1, &spare, &count);
    bl_sort_doubles(values, count);
    lua_pushnumber(L, bl_quantile(values, count, share));
    return 1;
}

static int median(lua_State *L) {
    lua_settop(L, 1);
    lua_pushnumber(L, 0.5);
    return quantile(L);
}

static int median_interval(lua_State *L) {
    double confidence = check_share(L, 2);
    size_t count, low, high;
    room spare;
    double *values = check_values(L, 1, &spare, &count);
    if (!bl_median_interval(count, confidence, &low, &high)) return 0;
    bl_sort_doubles(values, count);
    lua_pushnumber(L, values[low]);
    lua_pushnumber(L, values[high]);
    return 2;
}

static int u_test(lua_State *L) {
    bool exact = lua_toboolean(L, 3);
    size_t a_count, b_count;
    luaL_checktype(L, 2, LUA_TTABLE);
    room a_spare, b_spare;
    double *a = check_values(L, 1, &a_spare, &a_count), *b = check_values(L, 2, &b_spare, &b_count);
    double p;
    if (!bl_u_test(a, a_count, b, b_count, exact, &p)) return luaL_error(L, "out of memory");
    lua_pushnumber(L, p);
    return 1;
}

static int signed_rank(lua_State *L) {
    double confidence = check_share(L, 2);
    size_t count;
    room spare;
    double *values = check_values(L, 1, &spare, &count);
    bl_shift shift;
    if (!bl_signed_rank_test(values, count, confidence, &shift))
        return luaL_error(L, "out of memory");
    lua_newtable(L);
    bl_set_number(L, "p", shift.p);
    bl_set_number(L, "estimate", shift.estimate);
    if (isfinite(shift.low)) {
        bl_set_number(L, "low", shift.low);
        bl_set_number(L, "high", shift.high);
    }
    return 1;
}

static int distinct(lua_State *L) {
    size_t a_count, b_count;
    luaL_checktype(L, 2, LUA_TTABLE);
    room a_spare, b_spare;
    double *a = check_values(L, 1, &a_spare, &a_count), *b = check_values(L, 2, &b_spare, &b_count);
    lua_pushinteger(L, (lua_Integer)bl_count_distinct(a, a_count, b, b_count));
    return 1;
}

BL_MODULE(stats) {
    static const luaL_Reg functions[] = {
        {"summary", summary},   {"quantile", quantile},
        {"median", median},     {"median_interval", median_interval},
        {"u_test", u_test},     {"signed_rank", signed_rank},
        {"distinct", distinct}, {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
