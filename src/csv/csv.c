#include "csv/csv.h"

#include <math.h>

enum { LONGEST_SPLIT_NAME = 4 };

typedef struct {
    const char *text;
    size_t length;
} cell;

typedef struct {
    bl_csv_layout *layout;
    bl_pool *pool;
    bl_value *values[BL_CSV_MOST_COLUMNS], *lines, *cell_counts;
    cell cells[BL_CSV_MOST_COLUMNS + LONGEST_SPLIT_NAME];
    bl_buffer unquoted;
    size_t overlong_line; /* the first, or 0 */
} reader;

static cell trim(const char *text, const char *end) {
    while (text < end && (*text == ' ' || *text == '\t')) text++;
    while (text < end && (end[-1] == ' ' || end[-1] == '\t')) end--;
    return (cell){text, (size_t)(end - text)};
}

/* A quoted cell ends with its line, so that one stray quote cannot swallow the rows after it. */
static const char *read_cell(const char *next, const char *end, char separator, cell *out) {
    const char *start = next;
    while (next < end && *next == ' ') next++;
    if (next < end && *next == '"') {
        const char *close = next + 1;
        while (close < end && (*close != '"' || (close + 1 < end && close[1] == '"')))
            close += 1 + (*close == '"');
        if (close < end) {
            *out = trim(next + 1, close);
            const char *after = memchr(close, separator, (size_t)(end - close));
            return after ? after : end;
        }
    }
    while (next < end && *next != separator) next++;
    *out = trim(start, next);
    return next;
}

static bool is_digits(cell c) {
    for (size_t i = 0; i < c.length; i++)
        if (c.text[i] < '0' || c.text[i] > '9') return false;
    return c.length > 0;
}

static size_t rejoin_name(cell *cells, size_t count, size_t name) {
    size_t last = name;
    while (last + 1 < count && last - name < LONGEST_SPLIT_NAME && cells[last + 1].length &&
           !is_digits(cells[last + 1]))
        last++;
    bool has_address = last + 2 < count && cells[last + 2].length > 1 &&
                       memcmp(cells[last + 2].text, "0x", 2) == 0;
    if (last == name || !has_address || !is_digits(cells[last + 1])) return count;
    cells[name].length = (size_t)(cells[last].text - cells[name].text) + cells[last].length;
    memmove(cells + name + 1, cells + last + 1, (count - last - 1) * sizeof *cells);
    return count - (last - name);
}

/* Returns how many cells the line has, or 0 if all are empty. */
static size_t split_line(reader *r, const char *next, const char *end) {
    size_t count = 0, filled = 0;
    for (; next <= end && count < BL_COUNT(r->cells); next++, count++) {
        next = read_cell(next, end, r->layout->separator, &r->cells[count]);
        filled += r->cells[count].length;
    }
    if (!filled) return 0;
    return r->layout->unquoted_names < 0
               ? count
               : rejoin_name(r->cells, count, (size_t)r->layout->unquoted_names);
}

static bool means_nothing(cell c) {
    static const char *const words[] = {"",    "-",   "NA",   "N/A", "n/a",  "#N/A",
                                        "NaN", "nan", "-nan", "inf", "null", "NULL"};
    for (size_t i = 0; i < BL_COUNT(words); i++)
        if (strlen(words[i]) == c.length && memcmp(words[i], c.text, c.length) == 0) return true;
    return false;
}

static bl_value text_value(reader *r, cell c) {
    r->unquoted.bytes.count = 0;
    for (size_t i = 0; i < c.length;
         i += 1 + (c.text[i] == '"' && i + 1 < c.length && c.text[i + 1] == '"'))
        bl_buffer_add(&r->unquoted, c.text + i, 1);
    int32_t number = bl_pool_intern(r->pool, r->unquoted.bytes.items, r->unquoted.bytes.count);
    r->unquoted.failed |= number < 0;
    return number;
}

static void fill_row(reader *r, size_t row, size_t line, size_t cell_count) {
    r->lines[row] = (bl_value)line;
    r->cell_counts[row] = (bl_value)cell_count;
    for (size_t i = 0; i < r->layout->column_count; i++) {
        bl_csv_column *column = &r->layout->columns[i];
        if (!column->name) continue;
        cell c = i < cell_count ? r->cells[i] : (cell){"", 0};
        bl_value value =
            !c.length ? BL_NIL
            : column->is_text
                ? text_value(r, c)
                : bl_from_double(bl_csv_number(c.text, c.length, r->layout->decimal_mark));
        if (value == BL_NIL && !means_nothing(c) && !column->strange++) column->strange_line = line;
        r->values[i][row] = value;
    }
}

static bl_value *put(bl_store *store, const char *name, bl_type type, size_t rows) {
    bl_column *column = bl_store_put(
        store, name, NULL, bl_column_new((bl_kind){.type = type}, sizeof(bl_value), rows));
    return column ? column->data : NULL;
}

/* Goes through the lines that are rows, fills them in if the columns are there, and counts them. */
static size_t visit_rows(reader *r, const char *text, size_t length) {
    size_t rows = 0, line = r->layout->first_line;
    for (const char *next = text, *end = text + length, *stop; next < end;
         next = stop + 1, line++) {
        if (!(stop = memchr(next, '\n', (size_t)(end - next)))) stop = end;
        if (stop - next > BL_CSV_LONGEST_LINE && !r->overlong_line) r->overlong_line = line;
        size_t count = r->lines ? split_line(r, next, stop) : stop > next;
        if (count && r->lines) fill_row(r, rows, line, count);
        rows += count != 0;
    }
    return rows;
}

bl_store *bl_csv_read(const char *text, size_t length, bl_csv_layout *layout, bl_pool *pool,
                      bl_error *error) {
    reader r = {.layout = layout, .pool = pool};
    size_t most = visit_rows(&r, text, length);
    if (r.overlong_line) {
        bl_error_set(error, "%zu: this line is over %d KiB, which no log's is: remove it",
                     r.overlong_line, BL_CSV_LONGEST_LINE >> 10);
        return NULL;
    }
    bl_store *store = bl_store_new(most);
    for (size_t i = 0; i < layout->column_count; i++) {
        const bl_csv_column *column = &layout->columns[i];
        if (column->name)
            r.values[i] = put(store, column->name, column->is_text ? BL_STRING : BL_FLOAT, most);
    }
    r.lines = put(store, "line", BL_INTEGER, most);
    r.cell_counts = put(store, "cells", BL_INTEGER, most);
    if (store && !store->failed) {
        store->rows = visit_rows(&r, text, length);
        store->failed = r.unquoted.failed;
    }
    bl_array_free(&r.unquoted.bytes);
    if (!(store = bl_store_finish(store))) bl_out_of_memory(error);
    return store;
}
