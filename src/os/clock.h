/* The monotonic clock. */
#ifndef BL_OS_CLOCK_H
#define BL_OS_CLOCK_H

#include <stdint.h>

/* Nanoseconds since some fixed moment. Safe in a signal handler. */
int64_t bl_clock_now(void);

#endif
