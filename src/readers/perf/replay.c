/* Linux records the start and the end of an interrupt, a disk request or a fault separately. This
 * goes through all the steps in order of time, and puts the two together. */
#include "readers/perf/tasks.h"
#include "trace/merge.h"

#include <inttypes.h>
#include <stdio.h>

enum { PAGE = 4096 };

typedef struct {
    bl_transfer_event event;
    uint32_t earlier; /* its thread's previous request in the same fault; counted from 1 */
    uint8_t stage;    /* the last step seen of it */
} request;

/* Only its end will tell whether a fault was a major one. Where the starts of faults are not
 * recorded, this is the thread's latest reading from a disk, which may turn out to be a fault's. */
typedef struct {
    int64_t ts, latest_step;
    uint64_t address;
    uint32_t request;
    bool is_open, in_kernel, is_inferred, has_waited;
} fault;

/* A thread's latest fault, and the file that it last read or synced. */
typedef struct {
    fault fault;
    int64_t used_at;
    uint64_t inode;
    uint32_t device;
} thread_state;

typedef struct {
    const bl_capture *capture;
    bl_perf_tasks tasks;
    bl_collector *out;
    bl_perf_step (*entries)[2]; /* each CPU's open interrupt of each bl_interrupt_kind */
    BL_ARRAY(request) requests;
    BL_ARRAY(thread_state) threads;
    bl_map by_sector, by_thread; /* indices into `requests` and `threads`, plus 1 */
    bl_pool files;
} replay;

static void end_interrupt(replay *r, const bl_perf_step *step, bl_interrupt_kind kind) {
    bl_perf_step *entry = &r->entries[step->cpu][kind];
    if (entry->kind && entry->irq == step->irq)
        *bl_collect(r->out, BL_INTERRUPT_EVENTS, bl_interrupt_event) = (bl_interrupt_event){
            entry->ts,
            entry->routine,
            .dur = (uint64_t)BL_MIN(step->ts - entry->ts, BL_LONGEST_INTERRUPT),
            .kind = kind,
            .is_named = true,
            .cpu = (uint16_t)step->cpu};
    entry->kind = BL_PERF_UNUSED;
}

/* NULL when out of memory. */
static thread_state *thread_of(replay *r, uint32_t tid) {
    uint32_t number = bl_map_get(&r->by_thread, tid, 0);
    if (number) return &r->threads.items[number - 1];
    if (!bl_array_add(&r->threads, (thread_state){0}) ||
        !bl_map_set(&r->by_thread, tid, 0, (uint32_t)r->threads.count))
        return NULL;
    return &r->threads.items[r->threads.count - 1];
}

/* A file's key, from 1. Its name is emitted the first time. */
static uint64_t file_key(replay *r, bl_string path) {
    size_t known = r->files.strings.count;
    int32_t number = bl_pool_intern(&r->files, path.bytes, path.length);
    r->out->failed |= number < 0;
    if (r->files.strings.count > known)
        *bl_collect(r->out, BL_NAME_EVENTS, bl_name_event) =
            (bl_name_event){.id = (uint64_t)number + 1,
                            .data = bl_perf_copy_text(r->out, path),
                            .length = (uint32_t)path.length,
                            .subject = BL_A_FILE,
                            .phase = BL_EXISTS};
    return (uint64_t)number + 1;
}

/* A request names no file. It is for the one that its thread has just begun to read or sync, or
 * that its previous request was for. The kernel records only that file's device and inode. */
static uint64_t file_in_use(replay *r, thread_state *thread, int64_t ts) {
    enum { RECENT_NS = 50000000, MINOR_BITS = 20 };
    if (!thread->inode || ts - thread->used_at > RECENT_NS) return 0;
    thread->used_at = ts;
    char name[64];
    int length = snprintf(name, sizeof name, "[inode %" PRIu64 " on %u:%u]", thread->inode,
                          thread->device >> MINOR_BITS, thread->device & ((1U << MINOR_BITS) - 1));
    return file_key(r, (bl_string){name, (size_t)length});
}

/* The steps of one reading follow each other within this. */
enum { STEP_GAP_NS = 1000000 };

static const request *completed_request(const replay *r, const fault *f) {
    const request *latest = f->request ? &r->requests.items[f->request - 1] : NULL;
    return latest && latest->stage == BL_PERF_BLOCK_COMPLETE ? latest : NULL;
}

/* A reading adds pages to the cache, requests them, and waits unless the disk answers at once. */
static void note_reading(const replay *r, fault *f, int64_t ts) {
    if (r->tasks.header->has_role[BL_PERF_FAULT_START]) return;
    if (!f->is_open || f->has_waited || ts - f->latest_step > STEP_GAP_NS ||
        completed_request(r, f))
        *f = (fault){ts, .is_open = true, .is_inferred = true};
    f->latest_step = ts;
}

/* A queued request may be sent to the disk by any thread, so it belongs to the one that queued it.
 * The place on the disk is all that ties a request's steps together. */
static bool apply_request(replay *r, const bl_perf_step *step, thread_state *thread) {
    enum { SECTOR = 512 };
    uint32_t number = bl_map_get(&r->by_sector, step->sector, step->device);
    request *known = number ? &r->requests.items[number - 1] : NULL;
    if (known && known->stage < step->kind) {
        known->stage = step->kind;
        known->event.dur = step->ts - known->event.ts;
        if (step->kind == BL_PERF_BLOCK_ISSUE) known->event.bytes = step->bytes; /* with merges */
        return true;
    }
    if (step->kind == BL_PERF_BLOCK_COMPLETE) return true;
    note_reading(r, &thread->fault, step->ts);
    request begun = {{step->ts, .file = file_in_use(r, thread, step->ts),
                      .offset = step->sector * SECTOR, .tid = step->tid, .bytes = step->bytes,
                      .disk = step->device, .is_write = step->is_write},
                     thread->fault.request,
                     step->kind};
    if (!bl_array_add(&r->requests, begun)) return false;
    thread->fault.request = (uint32_t)r->requests.count;
    return bl_map_set(&r->by_sector, step->sector, step->device, (uint32_t)r->requests.count);
}

/* The reads that the thread started meanwhile were for this fault. Returns their size. */
static uint32_t attribute_reads(replay *r, uint32_t number, uint64_t file) {
    uint64_t bytes = 0;
    for (request *read; number; number = read->earlier) {
        read = &r->requests.items[number - 1];
        if (read->event.is_write) continue;
        read->event.file = file;
        bytes += read->event.bytes;
    }
    return (uint32_t)BL_MIN(bytes, BL_UNKNOWN_BYTES);
}

static bool is_end_of(const replay *r, const fault *f, const bl_perf_step *step) {
    if (!f->is_open) return false;
    if (!f->is_inferred)
        return f->in_kernel == step->in_kernel &&
               (!step->address || !f->address || (step->address ^ f->address) < PAGE);
    const request *read = completed_request(r, f);
    return f->has_waited || (read && step->ts - read->event.ts - read->event.dur <= STEP_GAP_NS);
}

static void end_fault(replay *r, const bl_perf_step *step, fault *start) {
    bool matches = is_end_of(r, start, step);
    uint64_t address = matches && !step->address ? start->address : step->address;
    const bl_perf_mapping *mapping = bl_perf_tasks_mapping(&r->tasks, step->pid, address);
    bl_transfer_event event = {.ts = matches ? start->ts : step->ts,
                               .dur = matches ? step->ts - start->ts : BL_UNKNOWN_TIME,
                               .offset = BL_UNKNOWN_OFFSET,
                               .tid = step->tid,
                               .bytes = BL_UNKNOWN_BYTES};
    /* Memory that no file backs comes back from swap. */
    if (mapping)
        event.file =
            file_key(r, bl_perf_is_file(mapping) ? mapping->path : (bl_string){"[swap]", 6});
    if (mapping && bl_perf_is_file(mapping))
        event.offset = (address - mapping->start + mapping->offset) / PAGE * PAGE;
    if (matches && r->tasks.header->has_role[BL_PERF_BLOCK_ISSUE])
        event.bytes = attribute_reads(r, start->request, event.file);
    *start = (fault){0};
    if (bl_capture_wants(r->capture, BL_FAULT_EVENTS))
        *bl_collect(r->out, BL_FAULT_EVENTS, bl_transfer_event) = event;
}

static bool apply_transfer(replay *r, const bl_perf_step *step) {
    thread_state *thread = thread_of(r, step->tid);
    if (!thread) return false;
    switch (step->kind) {
    case BL_PERF_FILE_USE:
        if (thread->fault.is_inferred && thread->inode != step->inode)
            thread->fault.is_open = false;
        note_reading(r, &thread->fault, step->ts);
        *thread = (thread_state){thread->fault, step->ts, step->inode, step->device};
        break;
    case BL_PERF_FAULT_START:
        thread->fault =
            (fault){step->ts, .address = step->address, .is_open = true, step->in_kernel};
        break;
    case BL_PERF_SWITCH: /* its address says whether the wait could be a fault's */
        note_reading(r, &thread->fault, step->ts);
        thread->fault.is_open = thread->fault.has_waited = step->address;
        break;
    case BL_PERF_MAJOR_FAULT: end_fault(r, step, &thread->fault); break;
    default: return apply_request(r, step, thread);
    }
    return !r->out->failed;
}

static bool apply_step(void *context, const void *pointer) {
    replay *r = context;
    const bl_perf_step *step = pointer;
    switch (step->kind) {
    case BL_PERF_IRQ_ENTRY: r->entries[step->cpu][BL_ISR] = *step; break;
    case BL_PERF_SOFTIRQ_ENTRY: r->entries[step->cpu][BL_DPC] = *step; break;
    case BL_PERF_IRQ_EXIT: end_interrupt(r, step, BL_ISR); break;
    case BL_PERF_SOFTIRQ_EXIT: end_interrupt(r, step, BL_DPC); break;
    case BL_STEP_LOST: /* the next exit could be another call's */
        if (step->cpu != BL_NO_CPU) memset(r->entries[step->cpu], 0, sizeof *r->entries);
        break;
    case BL_PERF_BLOCK_INSERT:
    case BL_PERF_BLOCK_ISSUE:
    case BL_PERF_BLOCK_COMPLETE:
    case BL_PERF_FILE_USE:
    case BL_PERF_SWITCH:
    case BL_PERF_FAULT_START:
    case BL_PERF_MAJOR_FAULT: return apply_transfer(r, step);
    default: bl_perf_tasks_apply(&r->tasks, step);
    }
    return !r->out->failed;
}

/* One that was merged into another, or was still under way at the end, has no row. */
static void emit_requests(replay *r) {
    if (!bl_capture_wants(r->capture, BL_DISK_EVENTS)) return;
    for (size_t i = 0; i < r->requests.count; i++)
        if (r->requests.items[i].stage == BL_PERF_BLOCK_COMPLETE)
            *bl_collect(r->out, BL_DISK_EVENTS, bl_transfer_event) = r->requests.items[i].event;
}

bool bl_perf_replay_steps(bl_capture *capture, const bl_perf_header *header) {
    /* A small file can describe many forks of a process with many modules. This keeps the product
     * in proportion to the file. */
    enum { BASE_BUDGET = 1 << 18, FILE_BYTES_PER_MODULE = 1024 };
    bl_collector *out = capture->collectors;
    replay r = {
        capture,
        {header, out, .inherit_budget = BASE_BUDGET + header->file.size / FILE_BYTES_PER_MODULE},
        out,
        .entries = bl_alloc(BL_MOST_CPUS, sizeof *r.entries)};
    bool done = r.entries && bl_merge_each(capture, BL_STEP_EVENTS, apply_step, &r);
    bl_capture_discard(capture, BL_STEP_EVENTS);
    if (done) {
        emit_requests(&r);
        bl_perf_tasks_finish(&r.tasks);
    }
    bl_perf_tasks_free(&r.tasks);
    bl_free(r.entries);
    bl_array_free(&r.requests);
    bl_array_free(&r.threads);
    bl_map_free(&r.by_sector);
    bl_map_free(&r.by_thread);
    bl_pool_free(&r.files);
    return done && bl_collector_close_runs(out);
}
