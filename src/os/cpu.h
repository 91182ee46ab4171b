/* The machine's processors: what they are, which of them we run on, and how much CPU time we have
 * used. */
#ifndef BL_OS_CPU_H
#define BL_OS_CPU_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { BL_MOST_CPUS = 2048 /* a power of two */, BL_MOST_CACHES = 8 };

/* Lists the CPUs that this thread may use, in order, and returns how many. */
size_t bl_cpu_allowed(int cpus[static BL_MOST_CPUS]);

/* Confines this thread, and what it starts from now on, to the given CPUs. */
bool bl_cpu_confine(const int *cpus, size_t count, bl_error *error);

/* The CPU that this thread is on. */
int bl_cpu_current(void);

typedef struct {
    int level;
    char kind[16]; /* "Data", "Instruction" or "Unified" */
    int64_t bytes, line_bytes;
} bl_cache;

/* A string that the system does not report is empty. */
typedef struct {
    char model[128], architecture[80], kernel[80];
    char governor[32]; /* the policy that sets the clock frequency */
    int logical_cpus;
    size_t cache_count;
    bl_cache caches[BL_MOST_CACHES];
} bl_machine;

void bl_machine_describe(bl_machine *machine);

enum { BL_NOT_COUNTED = -1 };

/* Running totals for all threads of this process. */
typedef struct {
    int64_t user_ns, system_ns;
    int64_t children_ns; /* CPU time of the children that have been waited for */
    int64_t preemptions; /* times that the CPU was taken from it, or BL_NOT_COUNTED */
    int64_t peak_bytes;  /* the most memory that has been resident */
} bl_usage;

void bl_usage_read(bl_usage *usage);

/* The CPU time of this process, as precisely as the system reports it. */
int64_t bl_cpu_time(void);

#endif
