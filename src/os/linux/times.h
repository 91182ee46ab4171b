/* The system's structures of time, in nanoseconds. */
#ifndef BL_OS_LINUX_TIMES_H
#define BL_OS_LINUX_TIMES_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

static inline int64_t bl_timeval_ns(struct timeval time) {
    return (int64_t)time.tv_sec * 1000000000 + (int64_t)time.tv_usec * 1000;
}

/* A file's time can be set so far off that it wraps. */
static inline int64_t bl_timespec_ns(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static inline int64_t bl_clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return bl_timespec_ns(time);
}

#endif
