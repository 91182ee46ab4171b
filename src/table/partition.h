/* A long table is scanned in parts, one a core, each with its own copy of the program. */
#ifndef BL_TABLE_PARTITION_H
#define BL_TABLE_PARTITION_H

#include "os/thread.h"
#include "table/expression.h"

/* How many parts are worth their threads, up to BL_MOST_WORKERS. */
int bl_part_count(const bl_table *table);

/* A view that borrows from the table, and is not to be freed. Parts of a range or a bitmap meet at
 * multiples of 64. */
bl_table bl_table_part(const bl_table *table, int part, int parts);

typedef bool bl_part_scan(void *context, int part, const bl_table *rows, bl_host *host);

/* Scans every part. The error is that of the first part that failed. */
bool bl_scan_parts(const bl_table *table, int parts, bl_part_scan *scan, void *context,
                   bl_host *host);

#endif
