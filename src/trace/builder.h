/* The steps that turn a capture into the model, and the state that they share. Each returns false
 * when out of memory. */
#ifndef BL_TRACE_BUILDER_H
#define BL_TRACE_BUILDER_H

#include "trace/history.h"
#include "trace/merge.h"
#include "trace/model.h"

/* A module, as addresses are looked up in it. */
typedef struct {
    uint64_t base, end,
        furthest_end; /* the last is the greatest `end` of this and the process's earlier entries */
    bl_validity loaded;
    int32_t process, row;
} bl_image;

/* The result of a lookup. Each worker caches these, so that it rarely needs the lock. */
typedef struct {
    uint64_t key;
    int32_t process, value;
    bl_validity valid;
} bl_cache_entry;

typedef enum {
    BL_CACHE_THREADS,
    BL_CACHE_LOCATIONS,
    BL_CACHE_HALVES,
    BL_CACHE_STACKS,
    BL_CACHE_KINDS
} bl_cache_kind;
enum { BL_CACHE_BITS = 13 };

typedef struct {
    bl_cache_entry entries[BL_CACHE_KINDS][1 << BL_CACHE_BITS];
} bl_worker_cache;

typedef struct {
    bl_capture *capture;
    bl_pool *pool;
    bl_model model;
    bl_history processes, threads, files, stack_keys;
    BL_ARRAY(bl_image) images;              /* by process, then by base */
    BL_ARRAY(const bl_name_event *) builds; /* until the images are sorted */
    int32_t idle_process, idle_thread;
    size_t declared_threads; /* the first rows of the threads: those that name events declare */
    bl_worker_cache *caches; /* one per worker */

    /* While workers run, the lock guards the pool, the members below, and the rows that the maps
     * point to. */
    bl_lock lock;
    bl_map undeclared; /* processes and threads that events use, but that no name event declares */
    bl_map loaded, locations, routines;
    bl_buffer scratch;
    atomic_bool failed; /* a lookup ran out of memory, and returned nil */
} bl_builder;

static inline bl_cache_entry *bl_cache_slot(bl_builder *b, int worker, bl_cache_kind kind,
                                            uint64_t key, int32_t tag) {
    return &b->caches[worker]
                .entries[kind][bl_hash_pair(key, (uint32_t)tag) >> (64 - BL_CACHE_BITS)];
}

static inline bool bl_cache_hit(const bl_cache_entry *entry, uint64_t key, int64_t ts) {
    return entry->key == key && ts >= entry->valid.from && ts < entry->valid.until;
}

/* Interns text; nil if it is empty. Call it under the lock, or with no workers running. */
int32_t bl_builder_string(bl_builder *b, const void *text, size_t length);

/* names.c: processes, threads and files. */
bool bl_build_names(bl_builder *b);
bool bl_sort_undeclared_threads(bl_builder *b); /* once no step can add another */
int32_t bl_find_process(bl_builder *b, uint32_t pid, int64_t ts);
int32_t bl_find_file(bl_builder *b, uint64_t key, int64_t ts);
void bl_look_up_thread(bl_builder *b, uint32_t tid, uint32_t pid, int64_t ts, bl_cache_entry *out);

/* A thread's row as `value`, and its `process`. */
static inline const bl_cache_entry *bl_find_thread(bl_builder *b, int worker, uint32_t tid,
                                                   int64_t ts) {
    bl_cache_entry *entry = bl_cache_slot(b, worker, BL_CACHE_THREADS, tid, 0);
    if (!bl_cache_hit(entry, tid, ts)) bl_look_up_thread(b, tid, BL_NO_ID, ts, entry);
    return entry;
}

/* modules.c: modules, and the locations in them. */
bool bl_note_module(bl_builder *b, const bl_name_event *event);
bool bl_note_routine(bl_builder *b, const bl_name_event *event);
bool bl_finish_modules(bl_builder *b);
void bl_look_up_location(bl_builder *b, int32_t process, uint64_t address, int64_t ts,
                         bl_cache_entry *out);

static inline const bl_cache_entry *bl_find_location(bl_builder *b, int worker, int32_t process,
                                                     uint64_t address, int64_t ts) {
    if (address >> 63) process = b->idle_process; /* the kernel is the same in all */
    bl_cache_entry *entry = bl_cache_slot(b, worker, BL_CACHE_LOCATIONS, address, process);
    if (!bl_cache_hit(entry, address, ts) || entry->process != process)
        bl_look_up_location(b, process, address, ts, entry);
    return entry;
}

/* event_tables.c: the tables that have a row for each event. */
bool bl_build_switches(bl_builder *b);
bool bl_build_wakes(bl_builder *b);
bool bl_build_samples(bl_builder *b);
bool bl_build_interrupts(bl_builder *b);
bool bl_build_faults(bl_builder *b);
bool bl_build_disk(bl_builder *b);

/* These need the tables above. */
bool bl_build_stacks(bl_builder *b);
bool bl_build_wakers(bl_builder *b);
bool bl_build_states(bl_builder *b);

bool bl_build_presents(bl_builder *b);
bool bl_build_gpu(bl_builder *b);
bool bl_build_frames(bl_builder *b); /* after the two above */

#endif
