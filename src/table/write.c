#include "table/write.h"

#include "base/text.h"

#include <math.h>

void bl_write_reference(const bl_store *target, size_t row, const bl_pool *pool, bl_buffer *out) {
    if (target->class) {
        target->class->label(target, row, pool, out);
    } else {
        bl_buffer_add_string(out, "#");
        bl_buffer_add_decimal(out, (int64_t)row + 1);
    }
}

static bool is_time(bl_kind kind) {
    return kind.unit == BL_TIME || kind.unit == BL_MOMENT;
}

/* Writes a number or a boolean and returns true. For any other value it only sets `text`, which the
 * caller must escape. An address is text, since a reader would lose digits by parsing it as a
 * double. */
static bool write_plain(bl_kind kind, bl_value value, const bl_pool *pool, bl_buffer *scratch,
                        bl_string *text, bl_buffer *out) {
    char digits[BL_NUMBER_SIZE];
    scratch->bytes.count = 0;
    if (kind.type == BL_STRING) {
        *text = bl_pool_get(pool, value);
        return false;
    }
    if (kind.type == BL_REFERENCE || (kind.type == BL_INTEGER && kind.unit == BL_ADDRESS)) {
        if (kind.target)
            bl_write_reference(kind.target, (size_t)value, pool, scratch);
        else
            bl_buffer_add_hex(scratch, (uint64_t)value);
        *text = (bl_string){scratch->bytes.count ? scratch->bytes.items : "", scratch->bytes.count};
        out->failed |= scratch->failed;
        return false;
    }
    if (kind.type == BL_BOOLEAN)
        bl_buffer_add_string(out, value ? "true" : "false");
    else if (kind.type == BL_FLOAT)
        bl_buffer_add(out, digits, bl_format_double(bl_to_double(value), digits));
    else
        bl_buffer_add_decimal(out, value);
    return true;
}

static bool is_absent(bl_kind kind, bl_value value) {
    return value == BL_NIL || (kind.type == BL_FLOAT && !isfinite(bl_to_double(value)));
}

#define TABLE_DELIMITERS ",;"

static bool starts_formula(const char *text, const char *end) {
    while (text < end && *text == ' ') text++;
    return text < end && *text && strchr("=+-@\t\r\n", *text);
}

/* A spreadsheet splits lines at a comma or a semicolon by its locale, whatever the delimiter. */
static bool needs_quotes(const char *text, const char *end, const char *delimiters) {
    for (const char *c = text; c < end; c++)
        if (*c == '"' || (uint8_t)*c < ' ' ||
            ((*c == ',' || *c == ';') && starts_formula(c + 1, end)))
            return true;
    for (; *delimiters; delimiters++)
        if (memchr(text, *delimiters, (size_t)(end - text))) return true;
    return false;
}

void bl_write_csv_field(bl_string text, const char *delimiters, bl_buffer *out) {
    const char *next = text.bytes, *end = next + text.length;
    bool quoted = needs_quotes(next, end, delimiters);
    if (quoted) bl_buffer_add_string(out, "\"");
    if (starts_formula(next, end)) bl_buffer_add_string(out, "'");
    while (next < end) {
        size_t plain = bl_json_plain_length(next, (size_t)(end - next));
        bl_buffer_add(out, next, plain);
        if ((next += plain) == end) break;
        char encoded[4];
        uint32_t character = bl_utf8_read(&next, end);
        bool is_control =
            bl_is_control(character) && character != '\n' && character != '\r' && character != '\t';
        if (character == '"') bl_buffer_add_string(out, "\"");
        bl_buffer_add(out, encoded,
                      bl_utf8_write(is_control ? BL_REPLACEMENT_CHARACTER : character, encoded));
    }
    if (quoted) bl_buffer_add_string(out, "\"");
}

void bl_write_csv_header(const bl_store *store, bl_buffer *out) {
    for (size_t f = 0; f < store->fields.count; f++) {
        const char *name = store->fields.items[f].name;
        if (f) bl_buffer_add_string(out, ",");
        bl_write_csv_field((bl_string){name, strlen(name)}, TABLE_DELIMITERS, out);
    }
    bl_buffer_add_string(out, "\r\n");
}

void bl_write_csv_rows(const bl_store *store, const bl_batch *batch, const bl_pool *pool,
                       bl_buffer *out) {
    bl_buffer scratch = {0};
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t f = 0; f < store->fields.count; f++) {
            const bl_column *column = store->fields.items[f].column;
            bl_value value = bl_column_get(column, bl_batch_row(batch, i));
            bl_string text;
            if (f) bl_buffer_add(out, ",", 1);
            if (is_absent(column->kind, value)) {
                /* An empty line would not read as a row. */
                if (store->fields.count == 1) bl_buffer_add_string(out, "\"\"");
            } else if (!write_plain(column->kind, value, pool, &scratch, &text, out)) {
                bl_write_csv_field(text, TABLE_DELIMITERS, out);
            }
        }
        bl_buffer_add(out, "\r\n", 2);
    }
    bl_array_free(&scratch.bytes);
}

static void write_json_text(bl_string text, const char *ending, bl_buffer *out) {
    bl_buffer_add(out, "\"", 1);
    for (const char *next = text.bytes, *end = next + text.length; next < end;) {
        char escape[8];
        size_t plain = bl_json_plain_length(next, (size_t)(end - next));
        bl_buffer_add(out, next, plain);
        if ((next += plain) < end) bl_buffer_add(out, escape, bl_json_escape(&next, end, escape));
    }
    bl_buffer_add_string(out, ending);
}

void bl_write_json_rows(const bl_store *store, const bl_batch *batch, const char *separator,
                        const bl_pool *pool, bl_buffer *out) {
    bl_buffer scratch = {0};
    for (size_t i = 0; i < batch->count; i++) {
        bl_buffer_add_string(out, separator);
        bl_buffer_add(out, "{", 1);
        for (size_t f = 0; f < store->fields.count; f++) {
            const bl_field *field = &store->fields.items[f];
            bl_kind kind = field->column->kind;
            bl_value value = bl_column_get(field->column, bl_batch_row(batch, i));
            bl_string text = {field->name, strlen(field->name)};
            if (f) bl_buffer_add(out, ", ", 2);
            write_json_text(text, is_time(kind) ? "_ns\": " : "\": ", out);
            if (is_absent(kind, value))
                bl_buffer_add_string(out, "null");
            else if (kind.type == BL_FLOAT && is_time(kind) && fabs(bl_to_double(value)) < 9e18)
                bl_buffer_add_decimal(out, llround(bl_to_double(value)));
            else if (!write_plain(kind, value, pool, &scratch, &text, out))
                write_json_text(text, "\"", out);
        }
        bl_buffer_add(out, "}", 1);
    }
    bl_array_free(&scratch.bytes);
}
