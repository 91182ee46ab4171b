#include "table/partition.h"

enum { ROWS_WORTH_A_THREAD = 32768 };

int bl_part_count(const bl_table *table) {
    size_t most = BL_MIN(table->count / ROWS_WORTH_A_THREAD, BL_MOST_WORKERS);
    return most < 2 ? 1 : BL_MIN((int)most, bl_thread_count());
}

static size_t boundary(const bl_table *table, int part, int parts) {
    size_t row = table->first + (table->end - table->first) / (size_t)parts * (size_t)part;
    return part == parts ? table->end : BL_MAX(row / 64 * 64, table->first);
}

bl_table bl_table_part(const bl_table *table, int part, int parts) {
    bl_table view = {.store = table->store};
    if (table->list) {
        size_t each = table->count / (size_t)parts;
        view.list = table->list + each * (size_t)part;
        view.count = part + 1 == parts ? table->count - each * (size_t)part : each;
        return view;
    }
    view.first = boundary(table, part, parts);
    view.end = boundary(table, part + 1, parts);
    view.bits = table->bits ? table->bits + (view.first / 64 - table->first / 64) : NULL;
    view.count = bl_table_recount(&view);
    return view;
}

typedef struct {
    const bl_table *table;
    int parts;
    bl_part_scan *scan;
    void *context;
    bl_host hosts[BL_MOST_WORKERS];
    bool failed[BL_MOST_WORKERS];
} scanning;

static bool scan_part(void *job, int worker, size_t part) {
    (void)worker;
    scanning *s = job;
    bl_table rows = bl_table_part(s->table, (int)part, s->parts);
    s->failed[part] = !s->scan(s->context, (int)part, &rows, &s->hosts[part]);
    return !s->failed[part];
}

bool bl_scan_parts(const bl_table *table, int parts, bl_part_scan *scan, void *context,
                   bl_host *host) {
    if (parts == 1) return scan(context, 0, table, host);
    scanning s = {table, parts, scan, .context = context};
    for (int part = 0; part < parts; part++) s.hosts[part].pool = host->pool;
    if (bl_thread_run(scan_part, &s, (size_t)parts, parts)) return true;
    for (int part = parts; part--;)
        if (s.failed[part]) host->error = s.hosts[part].error;
    return false;
}
