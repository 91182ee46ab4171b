/* benchlab.core.series: queries whose results are packed, for long series of measurements. */
#include "table/series.h"
#include "bind/table/binding.h"

static int select_columns(lua_State *L) {
    return bl_lua_run_query(L, bl_series_select);
}

static const bl_column *check_column(lua_State *L) {
    const bl_column *column = bl_store_column(bl_check_table(L, 1)->store, luaL_checkstring(L, 2));
    luaL_argcheck(L, column, 2, "no such column");
    return column;
}

static int extend(lua_State *L, const bl_column *column, __typeof__(bl_series_link) *query) {
    const bl_table *table = bl_check_table(L, 1);
    luaL_argcheck(L, bl_table_has_all_rows(table), 1,
                  "filtered or sorted: use series.select first");
    bl_lua_host host;
    bl_table *out = &bl_lua_query_start(&host, L, 2, false)->table;
    return bl_lua_query_finish(&host, query(table, column, &host.host, out));
}

static int link_rows(lua_State *L) {
    return extend(L, lua_isnoneornil(L, 2) ? NULL : check_column(L), bl_series_link);
}

static int lay_out(lua_State *L) {
    const bl_column *lengths = check_column(L);
    luaL_argcheck(L, lengths && lengths->kind.type == BL_INTEGER, 2, "not a column of integers");
    return extend(L, lengths, bl_series_lay_out);
}

BL_MODULE(series) {
    static const luaL_Reg functions[] = {
        {"select", select_columns}, {"link", link_rows}, {"lay_out", lay_out}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
