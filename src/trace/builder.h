/* The steps that turn a capture into the model, and what they share. Each is false when memory
 * ends. */
#ifndef BL_TRACE_BUILDER_H
#define BL_TRACE_BUILDER_H

#include "trace/history.h"
#include "trace/merge.h"
#include "trace/model.h"

/* A module, as addresses are looked up in it. */
typedef struct {
    uint64_t base, end, furthest_end; /* the last is over this and the process's earlier entries */
    bl_validity loaded;
    int32_t process, row;
} bl_image;

/* An answer that a worker remembers, so that it rarely needs the lock. */
typedef struct {
    uint64_t key;
    int32_t process, value;
    bl_validity valid;
} bl_recalled;

typedef enum {
    BL_RECALL_THREADS,
    BL_RECALL_LOCATIONS,
    BL_RECALL_HALVES,
    BL_RECALL_STACKS,
    BL_RECALL_KINDS
} bl_recall_kind;
enum { BL_RECALL_BITS = 13 };

typedef struct {
    bl_recalled entries[BL_RECALL_KINDS][1 << BL_RECALL_BITS];
} bl_memory;

typedef struct {
    bl_capture *capture;
    bl_pool *pool;
    bl_model model;
    bl_history processes, threads, files, stack_keys;
    BL_ARRAY(bl_image) images;              /* by process, then by base */
    BL_ARRAY(const bl_name_event *) builds; /* until the images are sorted */
    int32_t idle_process, idle_thread;
    size_t declared_threads; /* the first rows of the threads: those that name events declare */
    bl_memory *memories;     /* one a worker */

    /* While workers run, the lock guards the pool, these, and the rows that they stand for. */
    bl_lock lock;
    bl_map strangers; /* processes and threads that no event introduced */
    bl_map loaded, locations, routines;
    bl_buffer scratch;
    atomic_bool failed; /* a look-up ran out of memory, and answered nil */
} bl_builder;

static inline bl_recalled *bl_recall(bl_builder *b, int worker, bl_recall_kind kind, uint64_t key,
                                     int32_t tag) {
    return &b->memories[worker]
                .entries[kind][bl_hash_pair(key, (uint32_t)tag) >> (64 - BL_RECALL_BITS)];
}

static inline bool bl_recall_holds(const bl_recalled *entry, uint64_t key, int64_t ts) {
    return entry->key == key && ts >= entry->valid.from && ts < entry->valid.until;
}

/* Nil for no text. Under the lock, or with no workers running. */
int32_t bl_builder_string(bl_builder *b, const void *text, size_t length);

/* names.c: processes, threads and files. */
bool bl_build_names(bl_builder *b);
bool bl_sort_undeclared_threads(bl_builder *b); /* once no step can add another */
int32_t bl_find_process(bl_builder *b, uint32_t pid, int64_t ts);
int32_t bl_find_file(bl_builder *b, uint64_t key, int64_t ts);
void bl_look_up_thread(bl_builder *b, uint32_t tid, uint32_t pid, int64_t ts, bl_recalled *out);

/* A thread's row as `value`, and its `process`. */
static inline const bl_recalled *bl_find_thread(bl_builder *b, int worker, uint32_t tid,
                                                int64_t ts) {
    bl_recalled *entry = bl_recall(b, worker, BL_RECALL_THREADS, tid, 0);
    if (!bl_recall_holds(entry, tid, ts)) bl_look_up_thread(b, tid, BL_NO_ID, ts, entry);
    return entry;
}

/* modules.c: modules, and the locations in them. */
bool bl_note_module(bl_builder *b, const bl_name_event *event);
bool bl_note_routine(bl_builder *b, const bl_name_event *event);
bool bl_seal_modules(bl_builder *b);
void bl_look_up_location(bl_builder *b, int32_t process, uint64_t address, int64_t ts,
                         bl_recalled *out);

static inline const bl_recalled *bl_find_location(bl_builder *b, int worker, int32_t process,
                                                  uint64_t address, int64_t ts) {
    if (address >> 63) process = b->idle_process; /* the kernel is the same in all */
    bl_recalled *entry = bl_recall(b, worker, BL_RECALL_LOCATIONS, address, process);
    if (!bl_recall_holds(entry, address, ts) || entry->process != process)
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
