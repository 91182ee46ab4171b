/* A long table is scanned in parallel: one partition per core, each with its own copy of the
 * program. */
#ifndef BL_TABLE_PARTITION_H
#define BL_TABLE_PARTITION_H

#include "os/thread.h"
#include "table/expression.h"

/* How many partitions the table is large enough for, up to BL_MOST_WORKERS. */
int bl_partition_count(const bl_table *table);

/* A view that borrows from the table, and must not be freed. Partitions of a range or a bitmap meet
 * at multiples of 64. */
bl_table bl_table_partition(const bl_table *table, int partition, int partitions);

typedef bool bl_partition_scan(void *context, int partition, const bl_table *rows, bl_host *host);

/* Scans every partition. The error is that of the first one that failed. */
bool bl_scan_partitions(const bl_table *table, int partitions, bl_partition_scan *scan,
                        void *context, bl_host *host);

#endif
