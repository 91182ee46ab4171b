/* What the clocks themselves can do, measured on the spot. */
#ifndef BL_BENCH_CLOCKS_H
#define BL_BENCH_CLOCKS_H

/* The smallest advance between two readings of the monotonic clock, in nanoseconds. */
double bl_clock_step(void);

/* What one reading of it costs, in nanoseconds. */
double bl_clock_cost(void);

/* Ticks a second of the processor's counter. This takes 5 ms. */
double bl_ticks_frequency(void);

#endif
