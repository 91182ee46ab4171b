/* The processor's and the kernel's events, spelt as perf spells them. The file that includes this
 * defines HARDWARE, SOFTWARE and CACHE_EVENT, to keep what it needs of each. */
#ifndef BL_COUNTERS_EVENTS_H
#define BL_COUNTERS_EVENTS_H

#define CACHE(name, id)                                        \
    CACHE_EVENT(name "-loads", id, READ, ACCESS),              \
        CACHE_EVENT(name "-load-misses", id, READ, MISS),      \
        CACHE_EVENT(name "-stores", id, WRITE, ACCESS),        \
        CACHE_EVENT(name "-store-misses", id, WRITE, MISS),    \
        CACHE_EVENT(name "-prefetches", id, PREFETCH, ACCESS), \
        CACHE_EVENT(name "-prefetch-misses", id, PREFETCH, MISS)

/* clang-format off */
#define BL_EVENTS \
    HARDWARE("cycles", CPU_CYCLES), \
    HARDWARE("instructions", INSTRUCTIONS), \
    HARDWARE("branches", BRANCH_INSTRUCTIONS), \
    HARDWARE("branch-misses", BRANCH_MISSES), \
    HARDWARE("cache-references", CACHE_REFERENCES), \
    HARDWARE("cache-misses", CACHE_MISSES), \
    HARDWARE("bus-cycles", BUS_CYCLES), \
    HARDWARE("ref-cycles", REF_CPU_CYCLES), \
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND), \
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND), \
    HARDWARE("cpu-cycles", CPU_CYCLES), \
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS), \
    SOFTWARE("page-faults", PAGE_FAULTS), \
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN), \
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ), \
    SOFTWARE("context-switches", CONTEXT_SWITCHES), \
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS), \
    SOFTWARE("cpu-clock", CPU_CLOCK), \
    SOFTWARE("task-clock", TASK_CLOCK), \
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS), \
    SOFTWARE("emulation-faults", EMULATION_FAULTS), \
    SOFTWARE("faults", PAGE_FAULTS), \
    SOFTWARE("cs", CONTEXT_SWITCHES), \
    SOFTWARE("migrations", CPU_MIGRATIONS), \
    CACHE("L1-dcache", L1D), \
    CACHE("L1-icache", L1I), \
    CACHE("LLC", LL), \
    CACHE("dTLB", DTLB), \
    CACHE("iTLB", ITLB), \
    CACHE("branch", BPU), \
    CACHE("node", NODE)
/* clang-format on */

#endif
