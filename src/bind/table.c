/* benchlab.core.table: the table engine. lua/benchlab/format/query.lua adds what is about
 * presentation. */
#include "bind/table/binding.h"
#include "table/write.h"

bl_lua_table *bl_push_table(lua_State *L) {
    bl_lua_table *object = lua_newuserdatauv(L, sizeof *object, 0);
    *object = (bl_lua_table){0};
    luaL_setmetatable(L, BL_TABLE_TYPE);
    return object;
}

static int table_free(lua_State *L) {
    bl_lua_table *object = luaL_checkudata(L, 1, BL_TABLE_TYPE);
    bl_program_free(&object->order);
    bl_table_free(&object->table);
    return 0;
}

static int table_length(lua_State *L) {
    const bl_lua_table *object = luaL_checkudata(L, 1, BL_TABLE_TYPE);
    lua_pushinteger(L, (lua_Integer)object->table.count);
    return 1;
}

/* The upvalue is the table of methods. */
static int table_index(lua_State *L) {
    if (lua_type(L, 2) != LUA_TNUMBER) {
        lua_gettable(L, lua_upvalueindex(1));
        return 1;
    }
    bl_table *table = bl_check_table(L, 1);
    lua_Integer position = lua_tointeger(L, 2);
    if (position < 1 || (size_t)position > table->count) return 0;
    bl_push_row(L, table->store, bl_table_row(table, (size_t)position - 1));
    return 1;
}

static bl_store *push_store(lua_State *L, int count_index) {
    lua_Integer rows = luaL_checkinteger(L, count_index);
    luaL_argcheck(L, rows >= 0 && rows <= BL_MOST_ROWS, count_index,
                  "not a possible number of rows");
    bl_table *table = &bl_push_table(L)->table;
    *table = bl_table_of(bl_store_new((size_t)rows));
    if (!table->store) luaL_error(L, "out of memory");
    return table->store;
}

static bl_value *put_column(lua_State *L, bl_store *store, const char *name, bl_kind kind) {
    bl_value *values = bl_store_put_new(store, name, kind);
    if (!values) luaL_error(L, "out of memory");
    return values;
}

/* The one kind that holds all the values of the list on top of the stack. */
static bl_kind common_kind(lua_State *L, const char *name, size_t rows) {
    bl_kind kind = {0};
    for (size_t row = 0; row < rows; row++, lua_pop(L, 1)) {
        bl_typed item;
        lua_rawgeti(L, -1, (lua_Integer)row + 1);
        if (!bl_to_value(L, -1, &item))
            luaL_error(L, "column '%s' cannot hold a %s", name, luaL_typename(L, -1));
        bl_type type = item.kind.type;
        if (!kind.type || (kind.type == BL_INTEGER && type == BL_FLOAT))
            kind = item.kind;
        else if (type && (type != kind.type || item.kind.target != kind.target) &&
                 !(kind.type == BL_FLOAT && type == BL_INTEGER))
            luaL_error(L, "column '%s' has both a %s and a %s", name, bl_type_names[kind.type],
                       bl_type_names[type]);
    }
    return kind;
}

static int from_columns(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    bl_store *store = push_store(L, 2);
    for (lua_Integer c = 1; lua_rawgeti(L, 1, c) == LUA_TTABLE; c++, lua_pop(L, 4)) {
        lua_getfield(L, -1, "name");
        lua_getfield(L, -2, "unit");
        luaL_argcheck(L, lua_getfield(L, -3, "values") == LUA_TTABLE, 1,
                      "a column lacks its values");
        const char *name = bl_lua_intern(L, -3);
        bl_kind kind = common_kind(L, name, store->rows);
        kind.unit = (bl_unit)luaL_checkoption(L, -2, "plain", bl_unit_names);
        bl_value *values = put_column(L, store, name, kind);
        for (size_t row = 0; row < store->rows; row++, lua_pop(L, 1)) {
            bl_typed item;
            lua_rawgeti(L, -1, (lua_Integer)row + 1);
            bl_to_value(L, -1, &item);
            bool widens = kind.type == BL_FLOAT && item.kind.type == BL_INTEGER;
            values[row] = widens ? bl_from_double((double)item.value) : item.value;
        }
    }
    lua_pop(L, 1);
    return 1;
}

static int sequence(lua_State *L) {
    bl_store *store = push_store(L, 1);
    bl_value *values = put_column(L, store, "i", (bl_kind){.type = BL_INTEGER});
    for (size_t row = 0; row < store->rows; row++) values[row] = (bl_value)row + 1;
    return 1;
}

/* The table of the one row that a row object stands for. */
static int of_row(lua_State *L) {
    const bl_lua_row *row = luaL_checkudata(L, 1, BL_ROW_TYPE);
    bl_push_table(L)->table = bl_table_range(row->store, row->row, row->row + 1);
    return 1;
}

static int csv_field(lua_State *L) {
    bl_string text;
    text.bytes = luaL_checklstring(L, 1, &text.length);
    bl_buffer field = {0};
    bl_write_csv_field(text, luaL_checkstring(L, 2), &field);
    bl_push_buffer(L, &field);
    return 1;
}

BL_MODULE(table) {
    static const luaL_Reg functions[] = {{"from_columns", from_columns},
                                         {"sequence", sequence},
                                         {"of_row", of_row},
                                         {"csv_field", csv_field},
                                         {"watch_comparisons", bl_lua_watch_comparisons},
                                         {0}};
    static const luaL_Reg metamethods[] = {{"__gc", table_free}, {"__len", table_length}, {0}};
    bl_lua_pool(L); /* made first, so that it is collected last */
    bl_register_rows(L);
    luaL_newlib(L, functions);

    luaL_newmetatable(L, BL_TABLE_TYPE);
    luaL_setfuncs(L, metamethods, 0);
    lua_newtable(L);
    luaL_setfuncs(L, bl_query_methods, 0);
    luaL_setfuncs(L, bl_output_methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "methods");
    lua_pushcclosure(L, table_index, 1);
    lua_setfield(L, -2, "__index");
    lua_setfield(L, -2, "metatable");
    return 1;
}
