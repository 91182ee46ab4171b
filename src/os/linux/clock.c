#define _GNU_SOURCE
#include "os/clock.h"

#include "os/linux/times.h"

int64_t bl_clock_now(void) {
    return bl_clock_ns(CLOCK_MONOTONIC);
}
