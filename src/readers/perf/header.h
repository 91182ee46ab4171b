/* Everything in a perf.data except its records: which events it holds, how their records are laid
 * out, and what it says of the machine. */
#ifndef BL_READERS_PERF_HEADER_H
#define BL_READERS_PERF_HEADER_H

#include "os/file.h"
#include "readers/perf/cursor.h"

/* What an event's samples tell the model. */
// clang-format off
typedef enum {
    BL_PERF_UNUSED, BL_PERF_CPU_SAMPLE, BL_PERF_FAULT_START, BL_PERF_MAJOR_FAULT,
    BL_PERF_SWITCH, BL_PERF_WAKE,
    BL_PERF_IRQ_ENTRY, BL_PERF_IRQ_EXIT, BL_PERF_SOFTIRQ_ENTRY, BL_PERF_SOFTIRQ_EXIT,
    BL_PERF_BLOCK_INSERT, BL_PERF_BLOCK_ISSUE, BL_PERF_BLOCK_COMPLETE, BL_PERF_FILE_USE,
    BL_PERF_ROLES
} bl_perf_role;

/* Indices into `fields`, for each role. */
enum { BL_PREV_PID, BL_PREV_COMM, BL_PREV_PRIO, BL_PREV_STATE, BL_NEXT_PID, BL_NEXT_PRIO };
enum { BL_WOKEN_PID, BL_WAKER_PID, BL_WAKER_FLAGS };
enum { BL_IRQ_NUMBER, BL_IRQ_NAME };
enum { BL_BLOCK_DEVICE, BL_BLOCK_SECTOR, BL_BLOCK_SECTORS, BL_BLOCK_FLAGS };
enum { BL_FAULT_ADDRESS };
enum { BL_FILE_DEVICE, BL_FILE_INODE };
// clang-format on

enum { BL_PERF_MOST_FIELDS = 6, BL_LONGEST_BUILD_ID = 20 };

/* A field of a tracepoint's payload. A dynamic one holds the place and length of its bytes. */
typedef struct {
    uint16_t offset, size;
    bool is_dynamic;
} bl_perf_field;

typedef struct {
    uint32_t type;
    uint64_t config, period; /* `period` is a frequency if `by_frequency` */
    bool by_frequency, has_switch_records, excludes_kernel, has_user_stack_copy, is_monotonic;
    bl_perf_role role;

    /* The offsets of these in a sample, or 0; and the offset of its variable-size parts. */
    uint8_t ip, tid, time, address, id, cpu, variable_start;
    bool has_counts, has_stack, has_payload;
    uint64_t read_format;
    /* How far these lie before the end of any other record, or 0. */
    struct {
        uint8_t size, tid, time, cpu, id;
    } trailer;

    bl_perf_field fields[BL_PERF_MOST_FIELDS];
    uint32_t payload_size; /* the smallest that holds all of `fields` */
} bl_perf_event;

/* The bits of sched_switch's prev_state, which have moved between kernels. */
typedef struct {
    uint64_t waiting, uninterruptible, stopped, traced, idle, dead;
} bl_perf_states;

typedef struct {
    uint8_t size, bytes[BL_LONGEST_BUILD_ID];
} bl_build_id;

/* The kernel is loaded somewhere else at each start, so perf notes the address of one symbol, the
 * anchor. */
typedef struct {
    char anchor[16];
    uint64_t address; /* 0 when it was hidden */
    bl_build_id build_id;
} bl_perf_kernel;

typedef struct {
    bl_file file;
    uint64_t data_start, data_end;
    bool cut_off, lacks_formats;
    BL_ARRAY(bl_perf_event) events; /* one at least */
    bl_map ids;                     /* from sample id to index in `events`, plus 1 */
    bool has_role[BL_PERF_ROLES], has_switch_records;
    bl_perf_states states;
    char release[56];
    uint32_t cpus;               /* or 0 */
    uint64_t wall_ns, wall_tick; /* one moment since 1970 and on the records' clock, or 0 */
    bl_pool build_id_paths;
    BL_ARRAY(bl_build_id) build_ids; /* one for each of those paths */

    /* These are in the first records, where the reader looks for them. */
    bool is_per_task; /* some processes were recorded, and not the machine */
    bl_perf_kernel kernel;
} bl_perf_header;

/* Close it only after success. Messages name the file, and the option that avoids a refusal. */
bool bl_perf_header_open(bl_perf_header *header, const char *path, bl_error *error);
void bl_perf_header_close(bl_perf_header *header);

/* The build id of a file that the header lists. Its size is 0 for any other. */
bl_build_id bl_perf_build_id(const bl_perf_header *header, bl_string path);

/* tracepoints.c: gives the tracepoints their roles and fields. False when the section is damaged.
 */
bool bl_perf_read_formats(bl_perf_header *header, bl_bytes tracing_data);

#endif
