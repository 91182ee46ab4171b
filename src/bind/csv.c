/* benchlab.core.csv: delimited text into a table. */
#include "csv/csv.h"
#include "bind/table/binding.h"

static char character_field(lua_State *L, const char *name) {
    lua_getfield(L, 2, name);
    char character = luaL_checkstring(L, -1)[0];
    lua_pop(L, 1);
    return character;
}

static lua_Integer integer_field(lua_State *L, const char *name, lua_Integer otherwise) {
    lua_getfield(L, 2, name);
    lua_Integer integer = luaL_optinteger(L, -1, otherwise);
    lua_pop(L, 1);
    return integer;
}

/* Column i is called "c" and its number, so that no two share a name. */
static void check_columns(lua_State *L, bl_csv_layout *layout) {
    static const char *const kinds[] = {"skip", "number", "text", NULL};
    layout->column_count = lua_rawlen(L, 3);
    luaL_argcheck(L, layout->column_count <= BL_CSV_MOST_COLUMNS, 3, "too many columns");
    for (size_t i = 0; i < layout->column_count; i++, lua_pop(L, 2)) {
        lua_rawgeti(L, 3, (lua_Integer)i + 1);
        int kind = luaL_checkoption(L, -1, NULL, kinds);
        lua_pushfstring(L, "c%d", (int)i + 1);
        layout->columns[i] =
            (bl_csv_column){.name = kind ? bl_lua_intern(L, -1) : NULL, .is_text = kind == 2};
    }
}

static int read_rows(lua_State *L) {
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    luaL_checktype(L, 2, LUA_TTABLE);
    luaL_checktype(L, 3, LUA_TTABLE);
    bl_csv_column columns[BL_CSV_MOST_COLUMNS];
    bl_csv_layout layout = {character_field(L, "separator"),
                            character_field(L, "decimal_mark"),
                            (size_t)integer_field(L, "first_line", 1),
                            (int)integer_field(L, "unquoted_names", 0) - 1,
                            columns,
                            0};
    check_columns(L, &layout);

    bl_error error;
    bl_pool *pool = bl_lua_pool(L);
    bl_table *rows = &bl_push_table(L)->table;
    *rows = bl_table_of(bl_csv_read(text, length, &layout, pool, &error));
    if (!rows->store) return bl_push_failure(L, &error);
    lua_newtable(L);
    for (size_t i = 0; i < layout.column_count; i++) {
        if (!columns[i].strange) continue;
        lua_newtable(L);
        bl_set_integer(L, "count", (lua_Integer)columns[i].strange);
        bl_set_integer(L, "line", (lua_Integer)columns[i].strange_line);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 2;
}

BL_MODULE(csv) {
    static const luaL_Reg functions[] = {{"read", read_rows}, {0}};
    luaL_newlib(L, functions);
    bl_set_integer(L, "MOST_COLUMNS", BL_CSV_MOST_COLUMNS);
    bl_set_integer(L, "LONGEST_LINE", BL_CSV_LONGEST_LINE);
    return 1;
}
