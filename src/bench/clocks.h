/* Measures the clocks' resolution, cost and frequency. */
#ifndef BL_BENCH_CLOCKS_H
#define BL_BENCH_CLOCKS_H

/* The smallest advance between two readings of the monotonic clock, in nanoseconds. */
double bl_clock_step(void);

/* What one reading of it costs, in nanoseconds. */
double bl_clock_cost(void);

/* Ticks per second of the processor's counter. This takes 5 ms. */
double bl_ticks_frequency(void);

#endif
