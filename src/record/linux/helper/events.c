/* Opens each event on every CPU: for the whole machine, or for each thread that is followed. */
#define _GNU_SOURCE
#include "record/linux/helper/helper.h"

#include "unwind/unwinder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FOLLOWED = 1 << 14, MOST_DESCRIPTORS = 1 << 18, HIGHEST_LISTED_RATE = 10000 };

typedef struct {
    struct perf_event_attr attributes;
    unsigned ring, flags;
} event;

typedef struct {
    uint32_t items[MOST_FOLLOWED];
    size_t count;
} id_list;

static id_list processes, threads;
static struct {
    int descriptor;
    bool is_for_tasks;
} opened[MOST_DESCRIPTORS];
static uint64_t ids[MOST_DESCRIPTORS];
static size_t opened_count;
static event task_event;

static int open_one(struct perf_event_attr *attributes, pid_t tid, int cpu) {
    attributes->size = sizeof *attributes;
    attributes->disabled = 1;
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool can_open(pid_t tid, bool without_kernel) {
    struct perf_event_attr clock = {PERF_TYPE_SOFTWARE, .exclude_kernel = without_kernel};
    int descriptor = open_one(&clock, tid, tid < 0 ? 0 : -1);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* The payloads of tracepoints tell of other processes, so the kernel is strictest with those. */
static bool can_trace(const char *id) {
    struct perf_event_attr tracepoint = {PERF_TYPE_TRACEPOINT, .config = strtoull(id, NULL, 10),
                                         .sample_period = 1, .sample_type = PERF_SAMPLE_RAW};
    int descriptor = open_one(&tracepoint, -1, 0);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool send_reach(char **tracepoint_id) {
    const char *reach = *tracepoint_id && can_trace(*tracepoint_id) ? "tracepoints"
                        : can_open(-1, false)                       ? "machine"
                        : can_open(0, false)                        ? "kernel"
                        : can_open(0, true)                         ? "user"
                                                                    : "nothing";
    add_bytes(reach, strlen(reach));
    return true;
}

static void add_id(uint32_t id, void *list) {
    id_list *to = list;
    if (to->count < MOST_FOLLOWED) to->items[to->count++] = id;
}

bool follow(char **pids) {
    for (; *pids; pids++) {
        char path[32], *rest;
        uint32_t pid = (uint32_t)strtoul(*pids, &rest, 10);
        snprintf(path, sizeof path, "/proc/%u/task", pid);
        add_id(pid, &processes);
        if (*rest == '/')
            add_id((uint32_t)strtoul(rest + 1, NULL, 10), &threads);
        else
            each_number_in(path, add_id, &threads);
    }
    return threads.count < MOST_FOLLOWED || fail("there are too many threads to follow");
}

static bool is_listed(const event *e) {
    const struct perf_event_attr *a = &e->attributes;
    if (a->type == PERF_TYPE_TRACEPOINT) return is_listed_tracepoint(a->config);
    if (a->type != PERF_TYPE_SOFTWARE || a->config > PERF_COUNT_SW_DUMMY) return false;
    if (e->flags & BL_BY_FREQUENCY) return a->sample_period <= HIGHEST_LISTED_RATE;
    return a->config > PERF_COUNT_SW_TASK_CLOCK ||
           a->sample_period >= 1000000000 / HIGHEST_LISTED_RATE;
}

static void choose_sample_parts(event *e) {
    struct perf_event_attr *a = &e->attributes;
    a->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_CPU;
    if (e->ring >= BL_SAMPLE_RING) {
        a->sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                          PERF_SAMPLE_STACK_USER;
        a->sample_regs_user = BL_UNWIND_REGISTER_MASK;
        a->sample_stack_user = BL_COPIED_STACK;
        return;
    }
    if (e->flags & BL_WITH_ADDRESS) a->sample_type |= PERF_SAMPLE_ADDR;
    if (e->flags & BL_BY_FREQUENCY) a->sample_type |= PERF_SAMPLE_PERIOD;
    if (e->flags & (BL_WITH_STACK | BL_WITH_EMPTY_STACK)) a->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (a->type == PERF_TYPE_TRACEPOINT) a->sample_type |= PERF_SAMPLE_RAW;
}

static bool parse_event(const char *line, event *e) {
    *e = (event){0};
    struct perf_event_attr *a = &e->attributes;
    // NOLINTNEXTLINE(cert-err34-c): the kernel checks the numbers
    if (sscanf(line, "%u %llu %llu %llu %llu %u %u", &a->type, &a->config, &a->config1, &a->config2,
               &a->sample_period, &e->ring, &e->flags) != 7 ||
        e->ring >= BL_RING_KINDS)
        return false;
    choose_sample_parts(e);
    a->freq = !!(e->flags & BL_BY_FREQUENCY);
    a->exclude_kernel = a->exclude_hv = !!(e->flags & BL_NOT_KERNEL);
    a->exclude_user = !!(e->flags & BL_NOT_USER);
    a->exclude_idle = !!(e->flags & BL_NOT_IDLE);
    a->exclude_callchain_user = !!(e->flags & BL_WITH_EMPTY_STACK);
    a->exclude_callchain_kernel =
        (a->exclude_callchain_user && !(e->flags & BL_WITH_STACK)) || a->exclude_kernel;
    a->precise_ip = e->flags / BL_PRECISION & 3;
    a->context_switch = !!(e->flags & BL_WITH_SWITCHES);
    a->inherit = !!(e->flags & BL_OF_FOLLOWED);
    a->write_backward = is_overwritten(e->ring);
    a->sample_id_all = a->use_clockid = a->exclude_guest = 1;
    a->clockid = CLOCK_MONOTONIC;
    if (e->ring == BL_TASK_RING) {
        a->mmap = a->mmap2 = a->comm = a->comm_exec = a->task = a->build_id = 1;
        a->mmap_data = !!(e->flags & BL_WITH_ADDRESS);
    }
    return true;
}

static bool set_filter(int descriptor, unsigned flags) {
    const char *filter = flags & BL_IF_UNINTERRUPTIBLE       ? "prev_state == 2"
                         : flags & BL_UNLESS_UNINTERRUPTIBLE ? "prev_state != 2"
                                                             : NULL;
    return !filter || ioctl(descriptor, PERF_EVENT_IOC_SET_FILTER, filter) == 0;
}

/* A thread can end at any moment, and a CPU can be offline. */
static bool open_for(event *e, pid_t tid, int cpu) {
    int descriptor = open_one(&e->attributes, tid, cpu);
    if (descriptor < 0 && errno == EINVAL && e->attributes.build_id) {
        e->attributes.build_id = 0; /* before Linux 5.12 */
        descriptor = open_one(&e->attributes, tid, cpu);
    }
    if (descriptor < 0) return errno == ESRCH || errno == ENODEV || (tid > 0 && errno == EACCES);
    if (opened_count == MOST_DESCRIPTORS) return errno = EMFILE, false;
    opened[opened_count].descriptor = descriptor;
    opened[opened_count].is_for_tasks = e->ring == BL_TASK_RING;
    return ioctl(descriptor, PERF_EVENT_IOC_ID, &ids[opened_count++]) == 0 &&
           set_filter(descriptor, e->flags) && attach_to_ring(descriptor, cpu, e->ring);
}

static void add_sized(const void *bytes, uint64_t size) {
    add_bytes(&size, sizeof size);
    add_bytes(bytes, size);
}

static bool open_event(event *e) {
    size_t first = opened_count;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        if (!e->attributes.inherit && !open_for(e, -1, cpu)) return false;
        for (size_t t = 0; e->attributes.inherit && t < threads.count; t++)
            if (!open_for(e, (pid_t)threads.items[t], cpu)) return false;
    }
    add_sized(&e->attributes, sizeof e->attributes);
    add_sized(ids + first, (opened_count - first) * sizeof *ids);
    return opened_count > first;
}

/* Whose copies may be sent is known only if the first event tells of every fork and exec that the
 * others can see. The task ring is sent as it is, so no other event may write to it. */
static bool is_in_place(const event *e, bool is_first) {
    const struct perf_event_attr *a = &e->attributes;
    if (is_first)
        return e->ring == BL_TASK_RING && a->type == PERF_TYPE_SOFTWARE &&
               a->config == PERF_COUNT_SW_DUMMY && !a->context_switch;
    return e->ring != BL_TASK_RING && (a->inherit || !task_event.attributes.inherit) &&
           (e->ring < BL_SAMPLE_RING || a->type != PERF_TYPE_TRACEPOINT);
}

static const char *reason_for(int number) {
    return number == ENOMEM                           ? "no room for its rings"
           : number == ENOENT || number == EOPNOTSUPP ? "this machine cannot sample it"
                                                      : strerror(number);
}

static bool open_all(char **lines) {
    if (!*lines || !size_rings(*lines++)) return fail("the request is malformed");
    for (size_t i = 0; lines[i]; i++) {
        event e;
        if (!parse_event(lines[i], &e) || !is_in_place(&e, !i))
            return fail("the request is malformed");
        if (is_restricted() && !is_listed(&e))
            return fail("%zu: it is not among the events that the recorder allows; use sudo",
                        i + 1);
        if (!open_event(&e)) return fail("%zu: %s", i + 1, reason_for(errno));
        if (!i) task_event = e;
    }
    return true;
}

bool open_events(char **lines) {
    if (opened_count) return fail("the events are open already");
    if (open_all(lines)) return true;
    unmap_rings();
    while (opened_count) close(opened[--opened_count].descriptor);
    return false;
}

void enable_events(bool of_task_ring) {
    for (size_t i = 0; i < opened_count; i++)
        if (opened[i].is_for_tasks == of_task_ring)
            ioctl(opened[i].descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

bool wants_data_mappings(void) {
    return task_event.attributes.mmap_data;
}

void send_rundown(void) {
    if (!task_event.attributes.inherit) each_number_in("/proc", send_process, NULL);
    for (size_t i = 0; task_event.attributes.inherit && i < processes.count; i++)
        send_process(processes.items[i], NULL);
}
