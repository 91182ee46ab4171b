/* Decodes samples, which is what perf calls the record of any event that fired. */
#include "readers/perf/decoder.h"

typedef struct {
    const bl_perf_event *event;
    bl_perf_origin origin;
    bl_bytes stack, payload;
} sample;

/* Values from here up are not addresses, but markers of kernel or user frames. */
#define FIRST_CONTEXT ((uint64_t)-4095)

/* Minutes of any counter. A damaged period cannot make a sum overflow by itself. */
#define LONGEST_PERIOD ((uint64_t)1 << 40)

static inline uint64_t number(const sample *s, int which) {
    bl_perf_field field = s->event->fields[which];
    const uint8_t *bytes = s->payload.next + field.offset;
    return field.size == 4   ? bl_u32(bytes)
           : field.size >= 8 ? bl_u64(bytes)
           : field.size >= 2 ? bl_u16(bytes)
                             : bytes[0];
}

static bl_string text(const sample *s, int which) {
    bl_perf_field field = s->event->fields[which];
    uint64_t place =
        field.is_dynamic ? number(s, which) : (uint32_t)field.size << 16 | field.offset;
    bl_bytes payload = s->payload;
    bl_take(&payload, place & 0xFFFF);
    return bl_text_in(bl_take(&payload, place >> 16));
}

static inline bool count_event(bl_perf_decoder *d, bl_counter counter, bl_event_kind kind) {
    d->out->counts[counter]++;
    return bl_capture_wants(d->capture, kind);
}

static void add_stack(bl_perf_decoder *d, const sample *s, uint32_t tid) {
    if (s->stack.left <= 8) return;
    d->out->counts[BL_N_STACKS]++;
    /* A stack is in the record of its event, so an index need not know of it. */
    if (!bl_capture_wants_stack(d->capture, tid) || d->capture->index) return;
    uint64_t frames[BL_DEEPEST_STACK];
    size_t depth = 0;
    for (size_t at = 0; at < s->stack.left && depth < BL_DEEPEST_STACK; at += 8) {
        frames[depth] = bl_u64(s->stack.next + at);
        if (!frames[depth] || frames[depth] >= FIRST_CONTEXT) continue;
        /* Code without frame pointers leads the kernel to any word, but it never calls the kernel.
         */
        if (depth && frames[depth] >> 63 > frames[depth - 1] >> 63) break;
        depth++;
    }
    if (!depth) return;
    uint32_t half = bl_collect_half(d->capture, d->out, (const uint8_t *)frames, depth, false);
    *bl_collect(d->out, BL_STACK_EVENTS, bl_stack_event) =
        (bl_stack_event){s->origin.ts, tid, half, .cpu = (uint16_t)s->origin.cpu};
}

/* A thread that starts while perf lists those that exist is in no list, and has no fork. */
static inline bool is_first_sighting(bl_perf_decoder *d, uint32_t tid) {
    uint32_t *seen = &d->seen[tid % BL_COUNT(d->seen)];
    if (*seen == tid || !tid || tid == BL_NO_ID) return false;
    *seen = tid;
    return true;
}

static void decode_cpu_sample(bl_perf_decoder *d, const sample *s, const uint8_t *record) {
    enum { CPU_MODE = 7, KERNEL_MODE = 1 };
    bl_perf_origin origin = s->origin;
    /* A thread loses its id shortly before its end: it becomes -1, or 0 on an old kernel. Its
     * process still has one, which is that of its first thread. */
    if (!origin.tid || origin.tid == BL_NO_ID) origin.tid = origin.pid;
    uint64_t address = bl_u64(record + s->event->ip);
    uint64_t period = s->event->weight ? bl_u64(record + s->event->weight) : s->event->period;
    if ((bl_u16(record + 4) & CPU_MODE) == KERNEL_MODE)
        d->highest_kernel_address = BL_MAX(d->highest_kernel_address, address);
    if (is_first_sighting(d, origin.tid)) bl_perf_add_step(d, &origin, BL_STEP_SEEN)->name = "";
    if (count_event(d, BL_N_SAMPLES, BL_SAMPLE_EVENTS))
        *bl_collect(d->out, BL_SAMPLE_EVENTS, bl_sample_event) = (bl_sample_event){
            origin.ts, address, origin.tid, origin.cpu, (int64_t)BL_MIN(period, LONGEST_PERIOD)};
    add_stack(d, s, origin.tid);
}

/* As `top` shows it: 20 is usual, less is more urgent, and real time is below 0. */
static int8_t priority(const sample *s, int which) {
    int64_t value = (int64_t)(int32_t)number(s, which) - 100;
    return (int8_t)(value < INT8_MIN || value > INT8_MAX ? BL_UNKNOWN_PRIORITY : value);
}

/* Faults get their sizes from disk transfers, and transfers their files from faults. */
static bool wants_transfers(const bl_perf_decoder *d) {
    return bl_capture_wants(d->capture, BL_FAULT_EVENTS) ||
           bl_capture_wants(d->capture, BL_DISK_EVENTS);
}

/* Without an event at the start of every fault, a major one is timed from its reads and its wait.
 */
static void note_wait_for_faults(bl_perf_decoder *d, const sample *s) {
    const bl_perf_header *h = d->header;
    uint64_t state = number(s, BL_PREV_STATE);
    if (h->has_role[BL_PERF_MAJOR_FAULT] && !h->has_role[BL_PERF_FAULT_START] &&
        state & h->states.waiting && wants_transfers(d))
        bl_perf_add_step(d, &s->origin, BL_PERF_SWITCH)->address =
            state & h->states.uninterruptible;
}

static void decode_switch(bl_perf_decoder *d, const sample *s) {
    uint32_t old = (uint32_t)number(s, BL_PREV_PID);
    /* The header's ids are those of perf's own namespace, and are gone once a thread has exited. */
    if (old != s->origin.tid && s->origin.tid != BL_NO_ID) d->quirks |= 1 << BL_OTHER_NAMESPACE;
    if (old == s->origin.tid && is_first_sighting(d, old)) {
        const char *name = bl_perf_copy_text(d->out, text(s, BL_PREV_COMM));
        bl_perf_add_step(d, &s->origin, BL_STEP_SEEN)->name = name;
    }
    if (old) add_stack(d, s, old), note_wait_for_faults(d, s);
    if (!count_event(d, BL_N_SWITCHES, BL_SWITCH_EVENTS)) return;

    const bl_perf_states *states = &d->header->states;
    uint64_t state = number(s, BL_PREV_STATE);
    bl_left_state left = state & states->dead      ? BL_LEFT_TERMINATED
                         : state & states->waiting ? BL_LEFT_WAITING
                                                   : BL_LEFT_READY;
    bl_perf_reason reason = left == BL_LEFT_TERMINATED        ? BL_WHY_EXITED
                            : left == BL_LEFT_READY           ? BL_WHY_PREEMPTED
                            : state & states->stopped         ? BL_WHY_STOPPED
                            : state & states->traced          ? BL_WHY_TRACED
                            : state & states->idle            ? BL_WHY_IDLE
                            : state & states->uninterruptible ? BL_WHY_UNINTERRUPTIBLE
                                                              : BL_WHY_INTERRUPTIBLE;
    uint16_t site = left == BL_LEFT_WAITING ? bl_perf_wait_site(&d->sites, s->stack) : 0;
    *bl_collect(d->out, BL_SWITCH_EVENTS, bl_switch_event) =
        (bl_switch_event){.ts = s->origin.ts,
                          .old_tid = old,
                          .new_tid = (uint32_t)number(s, BL_NEXT_PID),
                          .cpu = s->origin.cpu,
                          .old_priority = priority(s, BL_PREV_PRIO),
                          .new_priority = priority(s, BL_NEXT_PRIO),
                          .state = (uint8_t)left,
                          .reason = (uint8_t)reason,
                          .site = site};
}

static void decode_wake(bl_perf_decoder *d, const sample *s) {
    enum { IN_HARD_IRQ = 0x08, IN_SOFT_IRQ = 0x10, IN_NMI = 0x40 };
    uint32_t waker = (uint32_t)number(s, BL_WAKER_PID);
    bool interrupted = number(s, BL_WAKER_FLAGS) & (IN_HARD_IRQ | IN_SOFT_IRQ | IN_NMI);
    if (count_event(d, BL_N_WAKES, BL_WAKE_EVENTS))
        *bl_collect(d->out, BL_WAKE_EVENTS, bl_wake_event) =
            (bl_wake_event){s->origin.ts, (uint32_t)number(s, BL_WOKEN_PID), waker, s->origin.cpu,
                            interrupted ? BL_WAKE_IN_INTERRUPT : 0};
    add_stack(d, s, waker);
}

/* A key for a handler's name, which this worker emits once. */
static uint64_t routine_key(bl_perf_decoder *d, bl_string name) {
    size_t known = d->routines.strings.count;
    int32_t place = bl_pool_intern(&d->routines, name.bytes, name.length);
    d->out->failed |= place < 0;
    uint64_t key = (uint64_t)place * BL_MOST_WORKERS + (uint64_t)(d->out - d->capture->collectors);
    if (d->routines.strings.count > known)
        *bl_collect(d->out, BL_NAME_EVENTS, bl_name_event) =
            (bl_name_event){.id = key,
                            .data = bl_perf_copy_text(d->out, name),
                            .length = (uint32_t)name.length,
                            .subject = BL_A_ROUTINE};
    return key;
}

static bl_string softirq_name(uint64_t vector) {
    static const char *const names[] = {"HI",      "TIMER",    "NET_TX",  "NET_RX",
                                        "BLOCK",   "IRQ_POLL", "TASKLET", "SCHED",
                                        "HRTIMER", "RCU",      "softirq"};
    const char *name = names[BL_MIN(vector, BL_COUNT(names) - 1)];
    return (bl_string){name, strlen(name)};
}

static void decode_interrupt(bl_perf_decoder *d, const sample *s) {
    bl_perf_role role = s->event->role;
    d->out->counts[BL_N_ISRS] += role == BL_PERF_IRQ_ENTRY;
    d->out->counts[BL_N_DPCS] += role == BL_PERF_SOFTIRQ_ENTRY;
    /* Only the first reading, which wants the names, puts entries and exits together. */
    if (!bl_capture_wants(d->capture, BL_INTERRUPT_EVENTS) ||
        !bl_capture_wants(d->capture, BL_NAME_EVENTS))
        return;
    bl_perf_step *step = bl_perf_add_step(d, &s->origin, role);
    step->irq = (uint32_t)number(s, BL_IRQ_NUMBER);
    if (role == BL_PERF_IRQ_ENTRY) step->routine = routine_key(d, text(s, BL_IRQ_NAME));
    if (role == BL_PERF_SOFTIRQ_ENTRY) step->routine = routine_key(d, softirq_name(step->irq));
}

static void decode_block(bl_perf_decoder *d, const sample *s) {
    enum { SECTOR = 512 };
    /* An F for a flush can come before the operation's letter. Discards move no data. */
    bl_string flags = text(s, BL_BLOCK_FLAGS);
    bool is_write = bl_string_starts(flags, "W") || bl_string_starts(flags, "FW");
    uint64_t sectors = number(s, BL_BLOCK_SECTORS);
    if (!sectors || !(is_write || bl_string_starts(flags, "R"))) return;
    d->out->counts[is_write ? BL_N_WRITES : BL_N_READS] += s->event->role == BL_PERF_BLOCK_ISSUE;
    if (!wants_transfers(d)) return;
    bl_perf_step *step = bl_perf_add_step(d, &s->origin, s->event->role);
    step->device = (uint32_t)number(s, BL_BLOCK_DEVICE);
    step->sector = number(s, BL_BLOCK_SECTOR);
    step->bytes = (uint32_t)BL_MIN(sectors, INT32_MAX / SECTOR) * SECTOR;
    step->is_write = is_write;
}

static void decode_file_use(bl_perf_decoder *d, const sample *s) {
    if (!wants_transfers(d)) return;
    bl_perf_step *step = bl_perf_add_step(d, &s->origin, BL_PERF_FILE_USE);
    step->device = (uint32_t)number(s, BL_FILE_DEVICE);
    step->inode = number(s, BL_FILE_INODE);
}

static void decode_fault(bl_perf_decoder *d, const sample *s, const uint8_t *record) {
    d->out->counts[BL_N_FAULTS] += s->event->role == BL_PERF_MAJOR_FAULT;
    if (!wants_transfers(d) || !d->header->has_role[BL_PERF_MAJOR_FAULT]) return;
    const bl_perf_event *event = s->event;
    bl_perf_step *step = bl_perf_add_step(d, &s->origin, event->role);
    if (event->payload_size) {
        step->address = number(s, BL_FAULT_ADDRESS); /* this tracepoint is for user code only */
    } else {
        step->address = event->address ? bl_u64(record + event->address) : 0;
        step->in_kernel = event->ip && bl_u64(record + event->ip) >> 63;
    }
}

/* The counters' values, which `-e '{a,b}:S'` puts in a sample. */
static void skip_counts(bl_bytes *rest, uint64_t format) {
    enum { ENABLED = 1, RUNNING = 2, ID = 4, GROUP = 8, LOST = 16 };
    uint64_t values = format & GROUP ? bl_take_u64(rest) : 1;
    uint64_t times = !!(format & ENABLED) + !!(format & RUNNING);
    uint64_t each = 1U + !!(format & ID) + !!(format & LOST);
    bl_take(rest, 8 * (times + each * BL_MIN(values, UINT16_MAX)));
}

static inline bool parse_sample(bl_perf_decoder *d, const uint8_t *record, size_t size, sample *s) {
    const bl_perf_event *event = s->event;
    bl_bytes rest = {record + event->variable_start, size - event->variable_start};
    if (event->has_counts) skip_counts(&rest, event->read_format);
    if (event->has_stack) {
        uint64_t depth = bl_take_u64(&rest);
        s->stack = bl_take(&rest, 8 * BL_MIN(depth, UINT16_MAX));
    }
    if (event->has_payload) s->payload = bl_take(&rest, bl_take_u32(&rest));
    return rest.next && s->payload.left >= event->payload_size &&
           bl_perf_read_origin(d, record, record + event->tid,
                               event->time ? record + event->time : NULL,
                               event->cpu ? record + event->cpu : NULL, &s->origin) &&
           s->origin.ts;
}

bool bl_perf_decode_sample(bl_perf_decoder *d, const uint8_t *record, size_t size) {
    const bl_perf_event *event = bl_perf_sampled_event(d->header, record, size);
    if (!event || size < event->variable_start) return false;
    uint32_t *count = &d->event_counts[event - d->header->events.items];
    if (!event->role && (!event->tid || !event->time)) return ++*count, true;
    sample s = {event, .payload.next = record};
    if (!parse_sample(d, record, size, &s)) return false;
    if (event->eventheader || bl_capture_wants(d->capture, BL_RAW_EVENTS))
        bl_perf_note_event(d, event, &s.origin, s.payload);
    else
        ++*count;

    switch (event->role) {
    case BL_PERF_SWITCH: decode_switch(d, &s); break;
    case BL_PERF_WAKE: decode_wake(d, &s); break;
    case BL_PERF_CPU_SAMPLE: decode_cpu_sample(d, &s, record); break;
    case BL_PERF_FAULT_START:
    case BL_PERF_MAJOR_FAULT: decode_fault(d, &s, record); break;
    case BL_PERF_IRQ_ENTRY:
    case BL_PERF_IRQ_EXIT:
    case BL_PERF_SOFTIRQ_ENTRY:
    case BL_PERF_SOFTIRQ_EXIT: decode_interrupt(d, &s); break;
    case BL_PERF_BLOCK_INSERT:
    case BL_PERF_BLOCK_ISSUE:
    case BL_PERF_BLOCK_COMPLETE: decode_block(d, &s); break;
    case BL_PERF_FILE_USE: decode_file_use(d, &s); break;
    default:
        /* Its thread needs a row, for the event to refer to. */
        if (event->format.length && is_first_sighting(d, s.origin.tid))
            bl_perf_add_step(d, &s.origin, BL_STEP_SEEN)->name = "";
    }
    return true;
}
