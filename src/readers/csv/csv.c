#include "readers/csv/csv.h"

#include "table/packed.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_SPLIT_NAME = 4 };

typedef struct {
    const char *text;
    size_t length;
} cell;

typedef struct bl_csv_reader {
    bl_csv_layout *layout;
    bl_pool *pool;
    size_t line, rows;
    cell cells[BL_CSV_MOST_COLUMNS + LONGEST_SPLIT_NAME];
    bl_buffer unquoted;
    bl_packer lines, cell_counts, columns[];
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

static bool is_missing_value(cell c) {
    static const char *const words[] = {"",    "-",   "NA",   "N/A", "n/a",  "#N/A",
                                        "NaN", "nan", "-nan", "inf", "null", "NULL"};
    for (size_t i = 0; i < BL_COUNT(words); i++)
        if (strlen(words[i]) == c.length && memcmp(words[i], c.text, c.length) == 0) return true;
    return false;
}

static cell unquote(reader *r, cell c) {
    r->unquoted.bytes.count = 0;
    for (size_t i = 0; i < c.length;
         i += 1 + (c.text[i] == '"' && i + 1 < c.length && c.text[i + 1] == '"'))
        bl_buffer_add(&r->unquoted, c.text + i, 1);
    return (cell){r->unquoted.bytes.items, r->unquoted.bytes.count};
}

static bl_value text_value(reader *r, cell c) {
    if (memchr(c.text, '"', c.length)) c = unquote(r, c);
    int32_t number = bl_pool_intern(r->pool, c.text, c.length);
    r->unquoted.failed |= number < 0;
    return number;
}

static void add_row(reader *r, size_t cell_count) {
    r->rows++;
    bl_packer_add(&r->lines, (bl_value)r->line);
    bl_packer_add(&r->cell_counts, (bl_value)cell_count);
    for (size_t i = 0; i < r->layout->column_count; i++) {
        bl_csv_column *column = &r->layout->columns[i];
        if (!column->name) continue;
        cell c = i < cell_count ? r->cells[i] : (cell){"", 0};
        bl_value value =
            !c.length ? BL_NIL
            : column->is_text
                ? text_value(r, c)
                : bl_from_double(bl_csv_number(c.text, c.length, r->layout->decimal_mark));
        if (value == BL_NIL && !is_missing_value(c) && !column->invalid++)
            column->first_invalid_line = r->line;
        bl_packer_add(&r->columns[i], value);
    }
}

bl_csv_reader *bl_csv_new(bl_csv_layout *layout, bl_pool *pool) {
    reader *r = calloc(1, sizeof *r + layout->column_count * sizeof *r->columns);
    if (!r) return NULL;
    r->layout = layout;
    r->pool = pool;
    r->line = layout->first_line;
    r->lines.kind.type = r->cell_counts.kind.type = BL_INTEGER;
    for (size_t i = 0; i < layout->column_count; i++)
        r->columns[i].kind.type = layout->columns[i].is_text ? BL_STRING : BL_FLOAT;
    return r;
}

void bl_csv_free(bl_csv_reader *r) {
    if (!r) return;
    for (size_t i = 0; i < r->layout->column_count; i++) bl_packer_free(&r->columns[i]);
    bl_packer_free(&r->lines);
    bl_packer_free(&r->cell_counts);
    bl_array_free(&r->unquoted.bytes);
    free(r);
}

bool bl_csv_add(bl_csv_reader *r, const char *text, size_t length, bl_error *error) {
    for (const char *next = text, *end = text + length, *stop; next < end;
         next = stop + 1, r->line++) {
        if (!(stop = memchr(next, '\n', (size_t)(end - next)))) stop = end;
        if (stop - next > BL_CSV_LONGEST_LINE)
            return bl_fail(error, "%zu: this line is over %d KiB, which no log's is: remove it",
                           r->line, BL_CSV_LONGEST_LINE >> 10);
        size_t count = split_line(r, next, stop);
        if (count) add_row(r, count);
    }
    return true;
}

bl_store *bl_csv_finish(bl_csv_reader *r) {
    bl_store *store = r->unquoted.failed ? NULL : bl_store_new(r->rows);
    for (size_t i = 0; i < r->layout->column_count; i++) {
        const char *name = r->layout->columns[i].name;
        if (name) bl_store_put(store, name, NULL, bl_packer_finish(&r->columns[i]));
    }
    bl_store_put(store, "line", NULL, bl_packer_finish(&r->lines));
    bl_store_put(store, "cells", NULL, bl_packer_finish(&r->cell_counts));
    return bl_store_finish(store);
}
