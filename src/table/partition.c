#include "table/partition.h"

enum { MIN_ROWS_PER_THREAD = 32768 };

int bl_partition_count(const bl_table *table) {
    size_t most = BL_MIN(table->count / MIN_ROWS_PER_THREAD, BL_MOST_WORKERS);
    return most < 2 ? 1 : BL_MIN((int)most, bl_thread_count());
}

static size_t boundary(const bl_table *table, int partition, int partitions) {
    size_t row =
        table->first + (table->end - table->first) / (size_t)partitions * (size_t)partition;
    return partition == partitions ? table->end : BL_MAX(row / 64 * 64, table->first);
}

bl_table bl_table_partition(const bl_table *table, int partition, int partitions) {
    bl_table view = {.store = table->store};
    if (table->list) {
        size_t each = table->count / (size_t)partitions;
        view.list = table->list + each * (size_t)partition;
        view.count = partition + 1 == partitions ? table->count - each * (size_t)partition : each;
        return view;
    }
    view.first = boundary(table, partition, partitions);
    view.end = boundary(table, partition + 1, partitions);
    view.bits = table->bits ? table->bits + (view.first / 64 - table->first / 64) : NULL;
    view.count = bl_table_recount(&view);
    return view;
}

typedef struct {
    const bl_table *table;
    int partitions;
    bl_partition_scan *scan;
    void *context;
    bl_host hosts[BL_MOST_WORKERS];
    bool failed[BL_MOST_WORKERS];
} scan_job;

static bool scan_partition(void *job, int worker, size_t partition) {
    (void)worker;
    scan_job *s = job;
    bl_table rows = bl_table_partition(s->table, (int)partition, s->partitions);
    s->failed[partition] = !s->scan(s->context, (int)partition, &rows, &s->hosts[partition]);
    return !s->failed[partition];
}

bool bl_scan_partitions(const bl_table *table, int partitions, bl_partition_scan *scan,
                        void *context, bl_host *host) {
    if (partitions == 1) return scan(context, 0, table, host);
    scan_job s = {table, partitions, scan, .context = context};
    for (int partition = 0; partition < partitions; partition++)
        s.hosts[partition].pool = host->pool;
    if (bl_thread_run(scan_partition, &s, (size_t)partitions, partitions)) return true;
    for (int partition = partitions; partition--;)
        if (s.failed[partition]) host->error = s.hosts[partition].error;
    return false;
}
