/* Rows as CSV or JSON text, with names resolved. */
#ifndef BL_TABLE_WRITE_H
#define BL_TABLE_WRITE_H

#include "table/table.h"

/* The text for a reference: its store's label, or else "#" and the number of its row. */
void bl_write_reference(const bl_store *target, size_t row, const bl_pool *pool, bl_buffer *out);

/* One field of text, as RFC 4180 says. It is quoted if it holds any byte of `delimiters`. Text that
 * a spreadsheet would run as a formula gets an apostrophe in front. */
void bl_write_csv_field(bl_string text, const char *delimiters, bl_buffer *out);

void bl_write_csv_header(const bl_store *store, bl_buffer *out);
void bl_write_csv_rows(const bl_store *store, const bl_batch *batch, const bl_pool *pool,
                       bl_buffer *out);

/* Each row as an object on one line, after `separator`. A time's name ends in _ns, and its value
 * is rounded to a whole number. */
void bl_write_json_rows(const bl_store *store, const bl_batch *batch, const char *separator,
                        const bl_pool *pool, bl_buffer *out);

#endif
