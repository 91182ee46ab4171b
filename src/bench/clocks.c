#include "bench/clocks.h"

#include "os/ticks.h"

#include <math.h>

enum { TRIES = 16 };

double bl_clock_step(void) {
    double step = INFINITY;
    for (int i = 0; i < TRIES * TRIES; i++) {
        int64_t before = bl_clock_now(), after;
        do after = bl_clock_now();
        while (after == before);
        step = fmin(step, (double)(after - before));
    }
    return step;
}

double bl_clock_cost(void) {
    enum { READINGS = 200 };
    double cost = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        int64_t first = bl_clock_now(), last = first;
        for (int k = 0; k < READINGS; k++) last = bl_clock_now();
        cost = fmin(cost, (double)(last - first) / READINGS);
    }
    return cost;
}

typedef struct {
    int64_t ns, ticks;
} moment;

/* Both clocks at once: the closest of several tries, since one may be interrupted. */
static moment read_both(void) {
    moment best = {0};
    int64_t closest = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t before = bl_clock_now(), ticks = bl_ticks_now(), gap = bl_clock_now() - before;
        if (gap < closest) closest = gap, best = (moment){before + gap / 2, ticks};
    }
    return best;
}

double bl_ticks_frequency(void) {
    enum { SPAN_NS = 5000000 };
    moment first = read_both();
    while (bl_clock_now() - first.ns < SPAN_NS) continue;
    moment last = read_both();
    return 1e9 * (double)(last.ticks - first.ticks) / (double)(last.ns - first.ns);
}
