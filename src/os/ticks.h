/* The processor's own counter: the time-stamp counter on x86, the virtual counter on Arm. It runs
 * at a fixed frequency, whatever the core's clock does. */
#ifndef BL_OS_TICKS_H
#define BL_OS_TICKS_H

#include "os/clock.h"

/* Fenced on both sides, so that no instruction moves across the reading. */
static inline int64_t bl_ticks_now(void) {
#if defined(__x86_64__)
    uint64_t low, high;
    __asm__ __volatile__("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return (int64_t)(high << 32 | low);
#elif defined(__aarch64__)
    int64_t ticks;
    __asm__ __volatile__("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
    return ticks;
#else
    return bl_clock_now();
#endif
}

#endif
