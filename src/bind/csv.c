/* benchlab.core.csv: delimited text into a table. */
#include "readers/csv/csv.h"
#include "bind/table/binding.h"

#define READING_TYPE "benchlab.csv"

typedef struct {
    bl_csv_reader *reader;
    bl_csv_layout layout;
    bl_csv_column columns[BL_CSV_MOST_COLUMNS];
} reading;

static int close_reading(lua_State *L) {
    reading *r = luaL_checkudata(L, 1, READING_TYPE);
    bl_csv_free(r->reader);
    r->reader = NULL;
    return 0;
}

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

/* The first argument is the text, or a function that gives one piece of it after another. */
static bool add_text(lua_State *L, bl_csv_reader *reader, bl_error *error) {
    size_t length;
    if (!lua_isfunction(L, 1)) {
        const char *text = luaL_checklstring(L, 1, &length);
        return bl_csv_add(reader, text, length, error);
    }
    for (;; lua_pop(L, 1)) {
        lua_pushvalue(L, 1);
        lua_call(L, 0, 1);
        const char *text = lua_tolstring(L, -1, &length);
        if (!text) return true;
        if (!bl_csv_add(reader, text, length, error)) return false;
    }
}

static int read_rows(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    luaL_checktype(L, 3, LUA_TTABLE);
    reading *r = bl_push_object(L, sizeof *r, READING_TYPE);
    lua_toclose(L, -1);
    bl_csv_column *columns = r->columns;
    r->layout = (bl_csv_layout){character_field(L, "separator"),
                                character_field(L, "decimal_mark"),
                                (size_t)integer_field(L, "first_line", 1),
                                (int)integer_field(L, "unquoted_names", 0) - 1,
                                columns,
                                0};
    check_columns(L, &r->layout);

    bl_error error;
    r->reader = bl_csv_new(&r->layout, bl_lua_pool(L));
    if (!r->reader) return luaL_error(L, "out of memory");
    if (!add_text(L, r->reader, &error)) return bl_push_failure(L, &error);
    bl_table *rows = &bl_push_table(L)->table;
    *rows = bl_table_of(bl_csv_finish(r->reader));
    if (!rows->store) return luaL_error(L, "out of memory");
    lua_newtable(L);
    for (size_t i = 0; i < r->layout.column_count; i++) {
        if (!columns[i].invalid) continue;
        lua_newtable(L);
        bl_set_integer(L, "count", (lua_Integer)columns[i].invalid);
        bl_set_integer(L, "line", (lua_Integer)columns[i].first_invalid_line);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 2;
}

BL_MODULE(csv) {
    static const luaL_Reg functions[] = {{"read", read_rows}, {0}};
    static const luaL_Reg methods[] = {{"__close", close_reading}, {"__gc", close_reading}, {0}};
    bl_define_class(L, READING_TYPE, methods);
    luaL_newlib(L, functions);
    bl_set_integer(L, "MOST_COLUMNS", BL_CSV_MOST_COLUMNS);
    bl_set_integer(L, "LONGEST_LINE", BL_CSV_LONGEST_LINE);
    return 1;
}
