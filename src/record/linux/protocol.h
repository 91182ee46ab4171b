/* What benchlab and its helper say to each other. A message is its size and then its bytes.
 *
 * A request is lines of text, of which the first is its name. A reply starts with '+', or with '!'
 * if the rest says what failed.
 *
 *   reach [ID]            What is allowed: tracepoints, as that one shows; machine, kernel, user
 *                         or nothing.
 *   formats PATTERN...    The name and the format of each such tracepoint, each ending in a NUL.
 *   read NAME             kallsyms, modules, header_page or header_event.
 *   follow PID...         Which processes the next request's events may be limited to.
 *                         PID/TID is one thread.
 *   open RINGS EVENT...   For each event, its attributes and then its ids, each after their size.
 *   start                 No reply. From now on, every message is perf records.
 *   copy FROM UNTIL       No reply. Sends what the overwritten rings hold of that time.
 *   watch FOLDER...       Begins to note the files that are opened in those file systems.
 *   opens                 Those since the last time: "INODE PATH", each ending in a NUL.
 *
 * RINGS is the sizes of a CPU's rings, in the order of bl_ring_kind, and then 1 if all but the
 * first are overwritten. EVENT is type, config, config1, config2, period, ring and bl_event_flags.
 * Once started, the helper ends at any other request, after it has sent all that is left. */
#ifndef BL_RECORD_LINUX_PROTOCOL_H
#define BL_RECORD_LINUX_PROTOCOL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* The first is for names, mappings, forks and exits. The samples of the last two hold a copy of the
 * stack. */
typedef enum {
    BL_TASK_RING,
    BL_EVENT_RING,
    BL_SAMPLE_RING,
    BL_WAIT_RING,
    BL_RING_KINDS
} bl_ring_kind;

enum bl_event_flags {
    BL_BY_FREQUENCY = 1 << 0,
    BL_WITH_STACK = 1 << 1,
    BL_WITH_EMPTY_STACK = 1 << 2, /* for a wait's stack; with the above, its kernel part stays */
    BL_WITH_ADDRESS = 1 << 3,     /* in the task ring: with mappings of data too */
    BL_WITH_SWITCHES = 1 << 4,
    BL_NOT_KERNEL = 1 << 5,
    BL_NOT_USER = 1 << 6,
    BL_NOT_IDLE = 1 << 7,
    BL_OF_FOLLOWED = 1 << 8,
    BL_PRECISION = 1 << 9, /* two bits */
    /* For sched_switch: only where the old thread waits uninterruptibly, or only elsewhere. */
    BL_IF_UNINTERRUPTIBLE = 1 << 11,
    BL_UNLESS_UNINTERRUPTIBLE = 1 << 12
};

enum { BL_COPIED_STACK = 8192 };

/* Every sample starts so. */
typedef struct {
    struct perf_event_header header;
    uint64_t id, address;
    uint32_t pid, tid;
    int64_t ts;
} bl_sample_start;

/* One with a copy goes on with its CPU, its period and its stack. Then come the ABI and the
 * registers, of which an ABI of 0 has none; and the copy, which is the rest of the record. */
enum { BL_STACK_OF_COPY = sizeof(bl_sample_start) + 16 };

/* Every other record of the kernel's ends so. */
typedef struct {
    uint32_t pid, tid;
    int64_t ts;
    uint64_t cpu, id;
} bl_record_end;

/* A round has what the drained rings held at `until`. A copy has all from `from` to `until`, which
 * is less than was asked for if a ring had been overwritten. A record of these types ends each. */
enum { BL_ROUND_RECORD = 200, BL_COPY_RECORD };

typedef struct {
    struct perf_event_header header;
    int64_t from, until;
} bl_round_record;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
} bl_task_record;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
} bl_name_record;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        };
        struct {
            uint8_t build_id_size, unused[3], build_id[20];
        };
    };
    uint32_t protection, flags;
    char path[];
} bl_mapping_record;

static inline const bl_record_end *bl_record_end_of(const struct perf_event_header *record) {
    return (const bl_record_end *)(const void *)((const char *)record + record->size) - 1;
}

static inline int64_t bl_record_time(const struct perf_event_header *record) {
    if (record->type == PERF_RECORD_SAMPLE) return ((const bl_sample_start *)record)->ts;
    return bl_record_end_of(record)->ts;
}

/* These all start with the process's id. */
static inline bool bl_record_is_of_task(const struct perf_event_header *record) {
    return record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM ||
           record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
}

/* The process that a fork or an exec gives new memory to; else 0. */
static inline uint32_t bl_record_new_process(const struct perf_event_header *record) {
    const bl_task_record *task = (const bl_task_record *)record;
    bool is_new = record->type == PERF_RECORD_FORK ? task->pid == task->tid
                                                   : record->type == PERF_RECORD_COMM &&
                                                         record->misc & PERF_RECORD_MISC_COMM_EXEC;
    return is_new ? task->pid : 0;
}

#endif
