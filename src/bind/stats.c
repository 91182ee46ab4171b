/* benchlab.core.stats: summaries and tests of lists of numbers, which it never reorders. */
#include "bind/module.h"
#include "stats/ranks.h"
#include "stats/summary.h"

#include <math.h>

/* A copy of a Lua list. A short one, which most are, lies in `local`. */
typedef struct {
    double *values;
    size_t count;
    double local[64];
} list;

/* For a long list, this pushes the userdata that holds the copy. */
static void check_list(lua_State *L, int index, list *copy) {
    luaL_checktype(L, index, LUA_TTABLE);
    copy->count = lua_rawlen(L, index);
    luaL_argcheck(L, copy->count > 0, index, "no values");
    size_t size = copy->count * sizeof(double);
    copy->values = size <= sizeof copy->local ? copy->local : lua_newuserdatauv(L, size, 0);
    for (size_t i = 0; i < copy->count; i++) {
        bool is_number = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TNUMBER;
        copy->values[i] = lua_tonumber(L, -1);
        luaL_argcheck(L, is_number && isfinite(copy->values[i]), index, "not all finite numbers");
        lua_pop(L, 1);
    }
}

static void check_two_lists(lua_State *L, list *a, list *b) {
    luaL_checktype(L, 2, LUA_TTABLE);
    check_list(L, 1, a);
    check_list(L, 2, b);
}

static double check_share(lua_State *L, int index) {
    double share = luaL_checknumber(L, index);
    luaL_argcheck(L, share >= 0 && share <= 1, index, "not from 0 to 1");
    return share;
}

static int summary(lua_State *L) {
    static const char *const trimmings[] = {"keep", "trim", "trim-severe", NULL};
    bl_trimming trimming = (bl_trimming)luaL_checkoption(L, 2, "keep", trimmings);
    list a;
    check_list(L, 1, &a);
    bl_summary s = bl_summarize(a.values, a.count, trimming);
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
    list a;
    check_list(L, 1, &a);
    bl_sort_doubles(a.values, a.count);
    lua_pushnumber(L, bl_quantile(a.values, a.count, share));
    return 1;
}

static int median(lua_State *L) {
    lua_settop(L, 1);
    lua_pushnumber(L, 0.5);
    return quantile(L);
}

static int median_interval(lua_State *L) {
    double confidence = check_share(L, 2);
    size_t low, high;
    list a;
    check_list(L, 1, &a);
    if (!bl_median_interval(a.count, confidence, &low, &high)) return 0;
    bl_sort_doubles(a.values, a.count);
    lua_pushnumber(L, a.values[low]);
    lua_pushnumber(L, a.values[high]);
    return 2;
}

static int u_test(lua_State *L) {
    bool exact = lua_toboolean(L, 3);
    list a, b;
    check_two_lists(L, &a, &b);
    double p;
    if (!bl_u_test(a.values, a.count, b.values, b.count, exact, &p))
        return luaL_error(L, "out of memory");
    lua_pushnumber(L, p);
    return 1;
}

static int signed_rank(lua_State *L) {
    double confidence = check_share(L, 2);
    list a;
    check_list(L, 1, &a);
    bl_shift shift;
    if (!bl_signed_rank_test(a.values, a.count, confidence, &shift))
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
    list a, b;
    check_two_lists(L, &a, &b);
    lua_pushinteger(L, (lua_Integer)bl_count_distinct(a.values, a.count, b.values, b.count));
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
