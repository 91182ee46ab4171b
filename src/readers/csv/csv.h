/* Reads rows of delimited text into columns, as programs write them and spreadsheets save them
 * again. The caller finds the header, and decides what the columns mean. */
#ifndef BL_READERS_CSV_CSV_H
#define BL_READERS_CSV_CSV_H

#include "base/error.h"
#include "table/store.h"

enum { BL_CSV_MOST_COLUMNS = 1024, BL_CSV_LONGEST_LINE = 65536 };

typedef struct {
    const char *name; /* of the column to make, or NULL to skip this one */
    bool is_text;
    /* Filled in: the cells of a number column that hold something else, and the first one's line.
     */
    size_t invalid, first_invalid_line;
} bl_csv_column;

typedef struct {
    char separator;
    char decimal_mark; /* '.' or ','; it decides only ambiguous numbers, such as 1,234 */
    size_t first_line; /* the number of the text's first line */
    /* The column of names that are never quoted, and so can run over several cells, up to a cell of
     * digits; or -1. */
    int unquoted_names;
    bl_csv_column *columns;
    size_t column_count;
} bl_csv_layout;

typedef struct bl_csv_reader bl_csv_reader;

/* The layout must outlive the reader. NULL when out of memory. */
bl_csv_reader *bl_csv_new(bl_csv_layout *layout, bl_pool *pool);
void bl_csv_free(bl_csv_reader *r);

/* Reads more whole lines, which end in "\n". Rows with nothing in them are skipped, and the missing
 * cells of a short row are nil. A message about a line begins with its number. */
bool bl_csv_add(bl_csv_reader *r, const char *text, size_t length, bl_error *error);

/* The rows, in packed columns, with each one's `line` and how many `cells` it had. NULL when out of
 * memory. */
bl_store *bl_csv_finish(bl_csv_reader *r);

/* NaN when the text is not a number. Independent of the locale. */
double bl_csv_number(const char *text, size_t length, char decimal_mark);

#endif
