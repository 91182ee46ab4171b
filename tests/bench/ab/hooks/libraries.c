/* Workloads that spend their time in SQLite, zlib and Jansson. */
#include "inputs.h"

#include <jansson.h>
#include <sqlite3.h>
#include <zlib.h>

BL_EXPORT bl_hook open_table, look_up, open_log, append, make_text, compress_text, parse_json;

enum { ROWS = 10000 };

static sqlite3_stmt *statement;

static int64_t prepare(bl_case *c, const char *schema, const char *query) {
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, schema, NULL, NULL, NULL) ||
        sqlite3_prepare_v2(database, query, -1, &statement, NULL))
        c->error = sqlite3_errmsg(database);
    return 0;
}

static int64_t execute(bl_case *c, uint32_t keys) {
    for (uint64_t left = c->n * WORK; left; left--) {
        sqlite3_bind_int64(statement, 1, next_random() % keys);
        if (sqlite3_step(statement) < SQLITE_ROW) c->error = "the statement failed";
        sqlite3_reset(statement);
    }
    return 0;
}

BL_EXPORT int64_t open_table(bl_case *c) {
    return prepare(c,
                   "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT);"
                   "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 10000)"
                   "INSERT INTO t SELECT i, 'row number ' || i FROM n",
                   "SELECT upper(name) FROM t WHERE id = ?");
}

BL_EXPORT int64_t look_up(bl_case *c) {
    return execute(c, ROWS);
}

/* The table and its index grow for as long as the case runs. */
BL_EXPORT int64_t open_log(bl_case *c) {
    return prepare(c, "CREATE TABLE t(key); CREATE INDEX keys ON t(key); BEGIN",
                   "INSERT INTO t VALUES(?)");
}

BL_EXPORT int64_t append(bl_case *c) {
    return execute(c, UINT32_MAX);
}

static unsigned char text[WORK * 400], packed[2 * sizeof text];

BL_EXPORT int64_t make_text(bl_case *c) {
    (void)c;
    fill_with_words(text, sizeof text);
    return 0;
}

BL_EXPORT int64_t compress_text(bl_case *c) {
    for (uint64_t op = 0; op < c->n; op++) {
        uLongf size = sizeof packed;
        if (compress2(packed, &size, text, sizeof text, 1) != Z_OK) c->error = "zlib failed";
    }
    return 0;
}

BL_EXPORT int64_t parse_json(bl_case *c) {
    static const char document[] = "{\"id\": 4711, \"name\": \"caf\\u00e9\", \"tags\": [\"a\", "
                                   "\"b\"], \"at\": {\"x\": 1.5, \"y\": -2e3}, \"done\": false}";
    for (uint64_t left = c->n * WORK; left; left--) {
        json_t *value = json_loads(document, 0, NULL);
        if (!value) c->error = "Jansson failed";
        json_decref(value);
    }
    return 0;
}
