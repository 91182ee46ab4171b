/* Events through perf_event_open(2). */
#define _GNU_SOURCE
#include "counters/counter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_EVENTS = 32 };

typedef struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} event;

#define HARDWARE(name, id) \
    { name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(name, id) \
    { name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }
#define CACHE_EVENT(name, cache, operation, result)                                 \
    {                                                                               \
        name, PERF_TYPE_HW_CACHE,                                                   \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16                           \
    }
#include "counters/events.h"

static const event events[] = {BL_EVENTS, {0}};

const char *bl_event_name(size_t index) {
    return events[index].name;
}

static bool find_event(const char *name, event *found) {
    for (const event *known = events; known->name; known++) {
        *found = *known;
        if (strcmp(known->name, name) == 0) return true;
    }
    char *end = NULL;
    *found = (event){name, PERF_TYPE_RAW, name[0] == 'r' ? strtoull(name + 1, &end, 16) : 0};
    return end && end != name + 1 && !*end;
}

/* Without the kernel's share these would always read 0. */
static bool happens_in_kernel(const event *e) {
    return e->type == PERF_TYPE_SOFTWARE && (e->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                             e->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* Counts the kernel's share too where that is allowed. */
static int open_event(const event *e, int leader) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = e->type,
        .config = e->config,
        .disabled = leader < 0,
        .inherit = 1,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    for (;;) {
        long descriptor =
            syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
        bool refused = descriptor < 0 && (errno == EACCES || errno == EPERM);
        if (!refused || attributes.exclude_kernel || happens_in_kernel(e)) return (int)descriptor;
        attributes.exclude_kernel = attributes.exclude_hv = 1;
    }
}

static const char *explain_error(int code) {
    switch (code) {
    case EACCES:
    case EPERM:
        return "it is not permitted; run 'sysctl kernel.perf_event_paranoid=1' as root, and give a "
               "container CAP_PERFMON";
    case ENOENT:
    case ENODEV:
    case EINVAL:
    case EOPNOTSUPP:
        return "this machine does not offer it; in a virtual machine, enable the virtual PMU in "
               "the hypervisor";
    case ENOSYS: return "this kernel has no perf events; use one built with CONFIG_PERF_EVENTS";
    default: return strerror(code);
    }
}

typedef struct {
    bl_counter counter;
    int descriptors[MOST_EVENTS]; /* the first is the group's leader */
} group;

static bool read_group(bl_counter *counter, bl_total *totals, bl_error *error) {
    struct {
        uint64_t count, enabled_ns, running_ns, values[MOST_EVENTS];
    } reading;
    if (read(((group *)counter)->descriptors[0], &reading, sizeof reading) <= 0)
        return bl_fail(error, "cannot read perf events: %s", strerror(errno));
    /* The kernel multiplexes groups when it lacks counters, and a count with gaps is
     * only an estimate. */
    if (reading.enabled_ns - reading.running_ns > reading.enabled_ns / 1000)
        return bl_fail(error, "the hardware counters are taken; stop other profilers, or run "
                              "'sysctl kernel.nmi_watchdog=0' as root");
    for (size_t i = 0; i < counter->width; i++) totals[i] = (bl_total)reading.values[i];
    return true;
}

static void enable_group(bl_counter *counter, bool on) {
    ioctl(((group *)counter)->descriptors[0], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
          0);
}

static void free_group(bl_counter *counter) {
    for (size_t i = 0; i < counter->width; i++) close(((group *)counter)->descriptors[i]);
    free(counter);
}

static bool join(group *g, const char *name, bl_error *error) {
    event e;
    if (!find_event(name, &e)) return bl_fail(error, "there is no such event");
    if (g->counter.width == MOST_EVENTS) return bl_fail(error, "too many events for one group");
    int descriptor = open_event(&e, g->counter.width ? g->descriptors[0] : -1);
    if (descriptor < 0) return bl_fail(error, "%s", explain_error(errno));
    g->descriptors[g->counter.width++] = descriptor;
    return true;
}

/* The kernel may accept a group that it then never finds room for. */
static bool is_scheduled(group *g, bl_error *error) {
    bl_total totals[MOST_EVENTS];
    enable_group(&g->counter, true);
    bool scheduled = read_group(&g->counter, totals, error);
    enable_group(&g->counter, false);
    return scheduled;
}

bl_counter *bl_events_open(const char *const *names, size_t count, bl_error *error) {
    group *g = calloc(1, sizeof *g);
    if (!g) return bl_out_of_memory(error), NULL;
    g->counter = (bl_counter){.read = read_group, .enable = enable_group, .free = free_group};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) ok = join(g, names[i], error);
    if (ok && is_scheduled(g, error)) return &g->counter;
    free_group(&g->counter);
    return NULL;
}
