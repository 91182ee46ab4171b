#define _GNU_SOURCE
#include "record/linux/recording.h"

#include "os/linux/times.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MS ((int64_t)1000000)

/* How late a record can come; and how long after its start a wait's stack can be taken. */
#define LATEST_RECORD (20 * MS)
#define LATEST_WAIT (250 * MS)

/* A clip is copied in slices, which bounds the memory that it takes. It can start this long ago;
 * or less, while processes start so fast that their records fill MANY_TASK_WORDS. */
#define SLICE (100 * MS)
#define LONGEST_PAST (4000 * MS)
#define SHORT_PAST (1200 * MS)

enum {
    MOST_WAIT_WORDS = 1 << 19,
    MANY_TASK_WORDS = 1 << 18,
    USUAL_COMMIT = 1 << 20,
    GIVES_WAY = 10
};

static bl_sample_use use_of(const bl_recording *r, const bl_record *record) {
    if (record->type != PERF_RECORD_SAMPLE) return BL_AS_IT_IS;
    uint64_t id = ((const bl_sample_start *)record)->id;
    return id ? (bl_sample_use)bl_map_get(&r->uses, id, 0) : BL_IS_WAIT;
}

/* Maps the index of a switch to that of its wait's stack, counted from 1. */
static bool match_waits(const bl_recording *r, bl_map *waits) {
    bl_map latest_switch = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < r->unwritten.order.count; i++) {
        const bl_record *record = bl_backlog_at(&r->unwritten, i);
        bl_sample_use use = use_of(r, record);
        if (use < BL_GETS_WAIT) continue;
        uint32_t tid = ((const bl_sample_start *)record)->tid;
        uint32_t number = use == BL_IS_WAIT ? bl_map_get(&latest_switch, tid, 0) : 0;
        if (use == BL_GETS_WAIT) done = bl_map_set(&latest_switch, tid, 0, i + 1);
        if (number) done = bl_map_set(waits, number - 1, 0, i + 1);
    }
    bl_map_free(&latest_switch);
    return done;
}

/* A clip tells of a process only once that has run in it. Returns whether to write the record. */
static bool introduce(bl_recording *r, const bl_record *record) {
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    bool is_of_task = bl_record_is_of_task(record);
    uint32_t pid = is_sample    ? ((const bl_sample_start *)record)->pid
                   : is_of_task ? ((const bl_task_record *)record)->pid
                                : bl_record_end_of(record)->pid;
    bl_live_process *process = bl_processes_find(&r->processes, pid);
    if (is_of_task) {
        bool is_known = process && process->clip == r->clip;
        r->writer.pending.failed |= !bl_processes_apply(&r->processes, record);
        return is_known;
    }
    for (size_t i = 0; process && process->clip != r->clip && i < process->records.count; i++)
        bl_writer_add(&r->writer, process->records.items[i]);
    if (process) process->clip = r->clip;
    return true;
}

/* Even at a low priority, a thread keeps its CPU for milliseconds while the game's are ready. So it
 * yields often, but only until the slice is due, or the rings would be overwritten first. */
static void give_way(const bl_recording *r) {
    if (r->makes_clips && bl_clock_ns(CLOCK_MONOTONIC) < r->slice_due) sched_yield();
}

static bool write_until(bl_recording *r, int64_t until) {
    bl_map waits = {0};
    size_t count;
    bool done = bl_backlog_sort(&r->unwritten, until, &count) && match_waits(r, &waits);
    for (size_t i = 0; done && i < count; i++) {
        const bl_record *record = bl_backlog_at(&r->unwritten, i);
        bl_sample_use use = use_of(r, record);
        if (use == BL_HAS_COPY ? i % 2 : i % 256 == 0) give_way(r);
        bool is_too_early = r->unwritten.order.items[i].key < r->state.from;
        if (is_too_early && record->type != PERF_RECORD_SAMPLE)
            done = bl_processes_apply(&r->processes, record);
        if (is_too_early || use == BL_IS_WAIT || (r->makes_clips && !introduce(r, record)))
            continue;
        uint32_t wait = use == BL_GETS_WAIT ? bl_map_get(&waits, i, 0) : 0;
        if (wait)
            bl_writer_add_wait(&r->writer, record, bl_backlog_at(&r->unwritten, wait - 1));
        else if (use == BL_HAS_COPY)
            bl_writer_add_with_copy(&r->writer, record);
        else
            bl_writer_add(&r->writer, record);
    }
    bl_map_free(&waits);
    return done && bl_backlog_drop(&r->unwritten, count);
}

/* After a failure, the records of tasks that were not written must still be applied. */
static void close_file(bl_recording *r) {
    size_t count;
    bl_backlog_sort(&r->unwritten, INT64_MAX, &count);
    for (size_t i = 0; r->makes_clips && i < count; i++)
        bl_processes_apply(&r->processes, bl_backlog_at(&r->unwritten, i));
    bl_backlog_free(&r->unwritten);
    bl_writer_close(&r->writer);
    r->copied_until = 0;
}

static void advance_file(bl_recording *r, int64_t until, bool is_last) {
    bl_error problem = {""};
    r->writer.pending.failed |= !write_until(r, is_last ? INT64_MAX : until);
    bool is_due = r->writer.pending.bytes.count >= USUAL_COMMIT || until - r->state.until >= SLICE;
    if (!is_last && !is_due) return;
    bool done = bl_writer_commit(&r->writer, &problem);
    uint64_t bytes = r->writer.data_end;
    if (is_last || !done) close_file(r);
    bl_lock_acquire(&r->lock);
    if (done) r->state.until = BL_MAX(until, r->state.from);
    r->state.bytes = bytes;
    r->state.problem = problem;
    r->state.is_writing = done && !is_last;
    bl_lock_release(&r->lock);
}

/* Without this, a gap would read as threads that did nothing. */
static bool note_gap(bl_recording *r) {
    struct {
        bl_record header;
        uint64_t id, lost;
        bl_record_end end;
    } gap = {{PERF_RECORD_LOST, 0, sizeof gap}, 0, 1, {.ts = r->copied_until}};
    return bl_backlog_add(&r->unwritten, &gap.header);
}

static void forget_past(bl_recording *r, int64_t until) {
    size_t count;
    bl_backlog_sort(&r->tasks, until, &count);
    for (size_t i = 0; i < count; i++)
        bl_processes_apply(&r->processes, bl_backlog_at(&r->tasks, i));
    bl_backlog_drop(&r->tasks, count);
    r->forgotten_until = BL_MAX(r->forgotten_until, until);
    bl_lock_acquire(&r->lock);
    bl_backlog_move(&r->waits, until, NULL);
    bl_lock_release(&r->lock);
}

static void end_copy(bl_recording *r, const bl_round_record *copy) {
    bool is_first = r->copied_until <= r->state.from; /* that has anything */
    if (is_first) forget_past(r, copy->from - LATEST_WAIT);
    bl_lock_acquire(&r->lock);
    if (is_first) r->state.from = r->state.until = copy->from;
    bool is_last = copy->until >= r->wanted_until && !r->end_may_move;
    bool done = bl_backlog_move(&r->waits, copy->until, &r->unwritten);
    bl_lock_release(&r->lock);
    done = done && bl_backlog_move(&r->tasks, copy->until, &r->unwritten) &&
           (is_first || copy->from == r->copied_until || note_gap(r));
    r->writer.pending.failed |= !done;
    r->copied_until = copy->until;
    r->awaits_copy = false;
    advance_file(r, is_last ? copy->until : copy->until - LATEST_WAIT, is_last);
}

static void send_request(const bl_recording *r, const char *text) {
    struct {
        size_t size;
        char text[64];
    } request = {.size = strlen(text)};
    memcpy(request.text, text, request.size);
    bl_channel_write(r->channel, &request, sizeof request.size + request.size);
}

static void ask_for_slice(bl_recording *r, int64_t now) {
    bl_lock_acquire(&r->lock);
    int64_t from = r->copied_until ? r->copied_until : BL_MAX(r->wanted_from, r->forgotten_until);
    int64_t until = BL_MAX(BL_MIN(from + SLICE, r->wanted_until), from);
    bool is_wanted = r->state.is_writing && (until > from || !r->end_may_move);
    bl_lock_release(&r->lock);
    if (!is_wanted || r->awaits_copy || until > now - LATEST_RECORD) return;
    char text[64];
    snprintf(text, sizeof text, "copy\n%" PRId64 "\n%" PRId64, from, until);
    r->awaits_copy = true;
    r->slice_due = bl_clock_ns(CLOCK_MONOTONIC) + SLICE / 2;
    send_request(r, text);
}

static void end_round(bl_recording *r, int64_t now) {
    bl_lock_acquire(&r->lock);
    bool is_writing = r->state.is_writing;
    r->state.has_begun = true;
    bl_lock_release(&r->lock);
    if (is_writing && !r->makes_clips) advance_file(r, now - LATEST_RECORD, false);
    bool has_many = r->tasks.words.count > MANY_TASK_WORDS;
    if (!is_writing) forget_past(r, now - (has_many ? SHORT_PAST : LONGEST_PAST));
}

static void take(bl_recording *r, const bl_record *record, int64_t *now) {
    const bl_round_record *round = (const bl_round_record *)record;
    if (record->type == BL_ROUND_RECORD) {
        end_round(r, *now = round->until);
    } else if (record->type == BL_COPY_RECORD) {
        end_copy(r, round);
    } else if (r->makes_clips && bl_record_is_of_task(record)) {
        bl_backlog_add(&r->tasks, record);
    } else if (r->makes_clips ? r->awaits_copy : r->state.is_writing) {
        r->writer.pending.failed |= !bl_backlog_add(&r->unwritten, record);
    }
}

static void run(void *recording) {
    bl_recording *r = recording;
    if (r->makes_clips) setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), GIVES_WAY);
    BL_ARRAY(uint64_t) message = {0};
    int64_t now = 0;
    for (size_t size; bl_channel_read(r->channel, &size, sizeof size) &&
                      bl_array_reserve(&message, size / 8 + 1) &&
                      bl_channel_read(r->channel, message.items, size);) {
        for (size_t at = 0; at < size / 8;) {
            const bl_record *record = (const bl_record *)(message.items + at);
            take(r, record, &now);
            at += record->size / 8U;
        }
        give_way(r);
        if (r->makes_clips) ask_for_slice(r, now);
    }
    bl_array_free(&message);
    if (bl_recording_get_state(r).is_writing)
        advance_file(r, r->makes_clips ? r->copied_until : now, true);
    bl_lock_acquire(&r->lock);
    r->state.has_ended = true;
    bl_lock_release(&r->lock);
}

bool bl_recording_start(bl_recording *r, bl_error *error) {
    send_request(r, "start");
    r->is_running = bl_thread_start(&r->thread, run, r);
    return r->is_running || bl_fail(error, "cannot start a thread");
}

void bl_recording_write(bl_recording *r, const bl_perf_writer *writer, int64_t from) {
    bl_lock_acquire(&r->lock);
    r->writer = *writer;
    r->clip++;
    r->wanted_from = r->wanted_until = from, r->end_may_move = true;
    r->state = (bl_recording_state){r->state.has_begun,       r->state.has_ended, true, from, from,
                                    .bytes = writer->data_end};
    if (r->state.has_ended) bl_writer_close(&r->writer), r->state.is_writing = false;
    bl_lock_release(&r->lock);
}

void bl_recording_end_clip(bl_recording *r, int64_t until, bool may_move) {
    bl_lock_acquire(&r->lock);
    r->wanted_until = until, r->end_may_move = may_move;
    bl_lock_release(&r->lock);
}

bl_recording_state bl_recording_get_state(bl_recording *r) {
    bl_lock_acquire(&r->lock);
    bl_recording_state state = r->state;
    bl_lock_release(&r->lock);
    return state;
}

void bl_recording_add_wait(bl_recording *r, const bl_record *sample) {
    bl_lock_acquire(&r->lock);
    if (r->waits.words.count < MOST_WAIT_WORDS) bl_backlog_add(&r->waits, sample);
    bl_lock_release(&r->lock);
}

void bl_recording_stop(bl_recording *r) {
    if (r->is_running) {
        shutdown((int)r->channel->handle, SHUT_WR);
        bl_thread_join(&r->thread);
    }
    if (r->state.is_writing) close_file(r);
    r->is_running = r->state.is_writing = false;
    bl_map_free(&r->uses);
    bl_backlog_free(&r->waits);
    bl_backlog_free(&r->tasks);
    bl_processes_free(&r->processes);
}
