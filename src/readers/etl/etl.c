/* Indexes the files' buffers, and decodes them on all cores. Each worker reads buffers into one
 * block that it reuses, which is quicker than mapping the file and leaves none of it resident. */
#include "readers/etl/etl.h"

#include "readers/etl/decoder.h"
#include "readers/etl/decompress.h"

#include <stdio.h>
#include <stdlib.h>

// clang-format off
static const char *const wait_reasons[] = {
    "Executive", "FreePage", "PageIn", "PoolAllocation", "DelayExecution", "Suspended",
    "UserRequest", "WrExecutive", "WrFreePage", "WrPageIn", "WrPoolAllocation", "WrDelayExecution",
    "WrSuspended", "WrUserRequest", "WrEventPair", "WrQueue", "WrLpcReceive", "WrLpcReply",
    "WrVirtualMemory", "WrPageOut", "WrRendezvous", "WrKeyedEvent", "WrTerminated",
    "WrProcessInSwap", "WrCpuRateControl", "WrCalloutStack", "WrKernel", "WrResource", "WrPushLock",
    "WrMutex", "WrQuantumEnd", "WrDispatchInt", "WrPreempted", "WrYieldExecution", "WrFastMutex",
    "WrGuardedMutex", "WrRundown", "WrAlertByThreadId", "WrDeferredPreempt", "WrPhysicalFault",
    "WrIoRing", "WrMdlCache", "WrRcu", NULL};
// clang-format on

typedef struct {
    bl_capture *capture;
    bl_logfile *logs;
    size_t log_count;
    bl_etl_index index;
    bl_decoder *decoders; /* one for each worker */
    bool cancelled;
} reader;

static bool decode_buffer(void *job, int worker, size_t number) {
    reader *r = job;
    bl_decoder *d = &r->decoders[worker];
    bl_etl_buffer *buffer = &r->index.buffers.items[number];
    if (worker == 0 && r->capture->progress &&
        (r->cancelled =
             !r->capture->progress(r->capture, (double)number / (double)r->index.buffers.count)))
        return false;
    if (!bl_array_reserve(&d->stored, buffer->stored + BL_DECOMPRESS_SLACK)) return false;

    const bl_logfile *log = buffer->log;
    const uint8_t *records = d->stored.items;
    size_t size = bl_file_read(&log->file, buffer->offset, d->stored.items, buffer->stored);
    if (buffer->is_compressed) {
        if (!bl_array_reserve(&d->expanded, buffer->used + BL_DECOMPRESS_SLACK)) return false;
        size = (log->compression == BL_ETL_LZNT1 ? bl_lznt1_decompress : bl_xpress_decompress)(
            records, size, d->expanded.items, buffer->used);
        records = d->expanded.items;
    }
    d->out->counts[BL_N_SKIPPED_BYTES] += buffer->used - size;
    d->out->cpu = d->cpu = (int16_t)buffer->cpu;
    d->out->place = (uint64_t)number << 32;
    buffer->first = bl_decode_records(d, records, size);
    return bl_collector_close_runs(d->out);
}

/* The parts of a capture share a clock. Time starts with the earliest of them. */
static bool open_logs(reader *r, const char *const *paths, size_t count, bl_error *error) {
    const bl_logfile *earliest = r->logs;
    for (; r->log_count < count; r->log_count++)
        if (!bl_logfile_open(&r->logs[r->log_count], paths[r->log_count], error)) return false;
    for (const bl_logfile *log = r->logs; log < r->logs + count; log++) {
        if (log->clock_type != earliest->clock_type ||
            log->clock.frequency != earliest->clock.frequency ||
            llabs(log->booted_at - earliest->booted_at) > 60)
            return bl_fail(error, "%s and %s are not parts of one capture: their clocks differ",
                           earliest->path, log->path);
        if (log->clock.zero < earliest->clock.zero) earliest = log;
        if (!bl_logfile_index(log, &r->index, error)) return false;
    }
    for (int w = 0; w < r->capture->workers; bl_decoder_prepare(&r->decoders[w++]))
        r->decoders[w] =
            (bl_decoder){r->capture, &r->capture->collectors[w], .clock = earliest->clock};

    bl_facts *facts = &r->capture->facts;
    facts->simulated = earliest->is_simulated;
    facts->started_at = earliest->started_at;
    facts->zero_ticks = earliest->clock.zero;
    facts->frequency = (int64_t)earliest->clock.frequency;
    snprintf(facts->system, sizeof facts->system, "Windows %u.%u, build %u", earliest->major,
             earliest->minor, earliest->build);
    return true;
}

/* In a circular file that has wrapped, a CPU's buffers step back in time, and each CPU begins with
 * whichever was not overwritten. The file's first buffer is the header's, and always stays. */
static void find_wrap(const reader *r, bl_facts *facts) {
    int64_t earliest[BL_MOST_CPUS], previous[BL_MOST_CPUS], first = INT64_MAX, complete = 0;
    for (int cpu = 0; cpu < facts->cpus; cpu++)
        earliest[cpu] = INT64_MAX, previous[cpu] = INT64_MIN;
    bool has_wrapped = false;
    for (size_t i = 0; i < r->index.buffers.count; i++) {
        const bl_etl_buffer *buffer = &r->index.buffers.items[i];
        if (!buffer->log->is_circular || buffer->offset == BL_ETL_BUFFER_HEADER ||
            buffer->first == INT64_MAX)
            continue;
        has_wrapped |= buffer->first < previous[buffer->cpu];
        previous[buffer->cpu] = buffer->first;
        earliest[buffer->cpu] = BL_MIN(earliest[buffer->cpu], buffer->first);
    }
    for (int cpu = 0; has_wrapped && cpu < facts->cpus; cpu++) {
        first = BL_MIN(first, earliest[cpu]);
        if (earliest[cpu] != INT64_MAX) complete = BL_MAX(complete, earliest[cpu]);
    }
    facts->first = has_wrapped ? BL_MAX(first, 0) : 0;
    facts->complete_from = complete;
}

/* The masks say which events were enabled, even if none occurred. But a file that was filtered
 * afterwards keeps its masks, so they are trusted only if it has other timed events. */
static void note_enabled(bl_facts *facts, const uint32_t masks[2]) {
    enum { DISK_IO = 0x100, HARD_FAULTS = 0x2000, DPC = 0x80, INTERRUPT = 0x4000 };
    const uint64_t *counts = facts->counts;
    bool has_timed_events =
        counts[BL_N_SWITCHES] || counts[BL_N_SAMPLES] || counts[BL_N_DPCS] || counts[BL_N_READS];
    facts->enabled[BL_N_READS] = facts->enabled[BL_N_WRITES] =
        counts[BL_N_READS] || counts[BL_N_WRITES] || (has_timed_events && masks[0] & DISK_IO);
    facts->enabled[BL_N_FAULTS] = has_timed_events && masks[0] & HARD_FAULTS;
    facts->enabled[BL_N_DPCS] = counts[BL_N_ISRS] && masks[1] & DPC;
    facts->enabled[BL_N_ISRS] = counts[BL_N_DPCS] && masks[1] & INTERRUPT;
}

static void gather_facts(reader *r) {
    bl_facts *facts = &r->capture->facts;
    facts->format = "etl";
    facts->reasons = wait_reasons;
    facts->cut_off = r->index.cut_off;
    facts->counts[BL_N_SKIPPED_BYTES] = r->index.skipped_bytes;
    bl_capture_total(r->capture);
    facts->cpus = 1;
    for (const bl_logfile *log = r->logs; log < r->logs + r->log_count; log++) {
        facts->cpus = BL_MAX(facts->cpus, (int)log->cpus);
        facts->lost_events += log->lost_events;
        facts->lost_buffers += log->lost_buffers;
    }
    for (size_t i = 0; i < r->index.buffers.count; i++)
        facts->cpus = BL_MAX(facts->cpus, r->index.buffers.items[i].cpu + 1);

    uint32_t masks[2] = {0};
    uint64_t compact_states[64] = {0};
    for (const bl_decoder *d = r->decoders; d < r->decoders + r->capture->workers; d++) {
        facts->last = BL_MAX(facts->last, bl_etl_duration(&d->clock, (uint64_t)d->last_ticks));
        facts->sample_interval = BL_MAX(facts->sample_interval, d->sample_interval);
        for (size_t i = 0; i < BL_COUNT(masks); i++) masks[i] |= d->group_masks[i];
        for (size_t i = 0; i < BL_COUNT(compact_states); i++)
            compact_states[i] += d->compact_states[i];
    }
    note_enabled(facts, masks);
    find_wrap(r, facts);
    bl_resolve_compact_switches(r->capture, compact_states, r->logs[0].build);
}

bool bl_etl_read(bl_capture *capture, const char *const *paths, size_t count, bl_error *error) {
    reader r = {capture, .logs = bl_alloc(count, sizeof *r.logs),
                .decoders = bl_alloc((size_t)capture->workers, sizeof *r.decoders)};
    bool done = r.logs && r.decoders ? open_logs(&r, paths, count, error) : bl_out_of_memory(error);
    if (done && !bl_thread_run(decode_buffer, &r, r.index.buffers.count, capture->workers))
        done = r.cancelled ? bl_fail(error, "interrupted") : bl_out_of_memory(error);
    if (done) gather_facts(&r);

    for (int w = 0; r.decoders && w < capture->workers; w++) {
        bl_array_free(&r.decoders[w].stored);
        bl_array_free(&r.decoders[w].expanded);
    }
    for (size_t i = 0; i < r.log_count; i++) bl_file_close(&r.logs[i].file);
    bl_array_free(&r.index.buffers);
    bl_free(r.logs);
    bl_free(r.decoders);
    return done;
}
