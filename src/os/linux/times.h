/* The times in a struct rusage. */
#ifndef BL_OS_LINUX_TIMEVAL_H
#define BL_OS_LINUX_TIMEVAL_H

#include <stdint.h>
#include <sys/time.h>

static inline int64_t bl_timeval_ns(struct timeval time) {
    return (int64_t)time.tv_sec * 1000000000 + (int64_t)time.tv_usec * 1000;
}

#endif
