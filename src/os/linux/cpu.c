#define _GNU_SOURCE
#include "os/cpu.h"

#include "os/linux/times.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* One cpu_set_t has too few bits. */
typedef cpu_set_t cpu_mask[BL_MOST_CPUS / CPU_SETSIZE];

size_t bl_cpu_allowed(int cpus[static BL_MOST_CPUS]) {
    cpu_mask mask;
    size_t count = 0;
    if (sched_getaffinity(0, sizeof mask, mask) != 0) return 0;
    for (int cpu = 0; cpu < BL_MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof mask, mask)) cpus[count++] = cpu;
    return count;
}

bool bl_cpu_confine(const int *cpus, size_t count, bl_error *error) {
    cpu_mask mask = {0};
    for (size_t i = 0; i < count; i++) CPU_SET_S(cpus[i], sizeof mask, mask);
    return sched_setaffinity(0, sizeof mask, mask) == 0 || bl_fail(error, "%s", strerror(errno));
}

int bl_cpu_current(void) {
    return sched_getcpu();
}

/* Copies what follows "key: " on the first line that starts with `key`; with "", the first line. */
static bool read_value(const char *path, const char *key, char *out, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (!found) return false;
    const char *value = line + strlen(key);
    value += strspn(value, ": \t");
    snprintf(out, size, "%.*s", (int)strcspn(value, "\n"), value);
    return true;
}

static bool read_cache(int index, const char *name, char *out, size_t size) {
    char path[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
    return read_value(path, "", out, size);
}

static int64_t cache_number(int index, const char *name) {
    char text[32], *suffix;
    if (!read_cache(index, name, text, sizeof text)) return 0;
    int64_t number = strtoll(text, &suffix, 10);
    return *suffix == 'K' ? number << 10 : *suffix == 'M' ? number << 20 : number;
}

void bl_machine_describe(bl_machine *machine) {
    *machine = (bl_machine){.logical_cpus = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    struct utsname system;
    if (uname(&system) == 0) {
        snprintf(machine->architecture, sizeof machine->architecture, "%s", system.machine);
        snprintf(machine->kernel, sizeof machine->kernel, "%s", system.release);
    }
    /* Arm names no model, only the number of its part. */
    if (!read_value("/proc/cpuinfo", "model name", machine->model, sizeof machine->model))
        read_value("/proc/cpuinfo", "CPU part", machine->model, sizeof machine->model);
    read_value("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "", machine->governor,
               sizeof machine->governor);

    for (int i = 0; i < BL_MOST_CACHES; i++) {
        bl_cache *cache = &machine->caches[machine->cache_count];
        if (!read_cache(i, "type", cache->kind, sizeof cache->kind)) break;
        cache->level = (int)cache_number(i, "level");
        cache->bytes = cache_number(i, "size");
        cache->line_bytes = cache_number(i, "coherency_line_size");
        machine->cache_count += cache->bytes > 0;
    }
}

void bl_usage_read(bl_usage *usage) {
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    *usage = (bl_usage){
        .user_ns = bl_timeval_ns(own.ru_utime),
        .system_ns = bl_timeval_ns(own.ru_stime),
        .children_ns = bl_timeval_ns(children.ru_utime) + bl_timeval_ns(children.ru_stime),
        .preemptions = own.ru_nivcsw,
        .peak_bytes = (int64_t)own.ru_maxrss * 1024,
    };
}

int64_t bl_cpu_time(void) {
    return bl_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}
