#define _GNU_SOURCE
#include "os/clock.h"

#include <time.h>

int64_t bl_clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
